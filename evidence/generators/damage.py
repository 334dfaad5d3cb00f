"""Random damage to proofs, and to any plain data."""

import json

from kern.checker.rules import RULES

_ALIKE = [
    ["and", "or", "=>"],
    ["<=", "="],
    ["+", "*"],
    ["div", "mod"],
    ["bvadd", "bvsub"],
    ["bvule", "bvsle"],
]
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


def mutate(random, proof):
    """Mostly a change that keeps the proof well-formed, so that the rules have to catch it."""
    proof = json.loads(json.dumps(proof))
    rows, steps = proof["terms"], proof["steps"]
    place = random.randrange(len(rows))
    row, step = rows[place], random.choice(steps)
    lists = [each for each in step[1:] if each]
    match random.randrange(8):
        case 0:
            step[0] = random.choice(sorted(RULES))
        case 1 if lists:
            changed = random.choice(lists)
            del changed[random.randrange(len(changed))]
        case 2 if lists:
            changed = random.choice(lists)
            old = changed.pop()
            changed.append(random.choice([-old, old + 1, old - 1]) if isinstance(old, int) else 1)
        case 3 if len(row) > 2:
            row[random.randrange(2, len(row))] = random.randint(1, place)
        case 4 if len(row) > 2:
            row[2:] = row[:1:-1]
        case 5:
            row[0] = random.choice(next((group for group in _ALIKE if row[0] in group), row[:1]))
        case _ if numbers := [each for each in rows if each[0] in ("int", "real", "bv")]:
            params = random.choice(numbers)[1]
            params[0] = random.randint(0, 15)
    return proof
