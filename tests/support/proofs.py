"""Proofs written out step by step, and damage to plain data."""

import json

from kern.logic.table import TableWriter, write_number


def line(rule, terms="", premises=(), numbers=()):
    return rule, terms, list(premises), list(map(write_number, numbers))


def write_proof(world, lines):
    table = TableWriter()
    steps = [[rule, list(map(table.refer, world.all(terms))), *rest] for rule, terms, *rest in lines]
    return json.loads(json.dumps({"terms": table.rows, "steps": steps}))


_JUNK = [None, True, 0, -1, 1, 2, 2**70, 0.5, "", "1/2", "Int", "not", [], [[]], {}, ["BitVec", 0]]


def garble(random, data):
    """A copy of `data` with one part, at any depth, dropped, doubled or replaced."""
    data = json.loads(json.dumps(data))
    places, pending = [], [data]
    while pending:
        holder = pending.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], list | dict):
                pending.append(holder[key])
    (holder, key), (other, other_key) = random.choice(places), random.choice(places)
    borrowed = json.loads(json.dumps(other[other_key]))
    match random.randrange(4):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.insert(key, holder[key])
        case 2:
            holder[key] = borrowed
        case _:
            holder[key] = random.choice(_JUNK)
    return data
