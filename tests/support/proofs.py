"""Proofs written out step by step."""

import json

from kern.logic.table import TableWriter, write_number


def line(rule, terms="", premises=(), numbers=()):
    return rule, terms, list(premises), list(map(write_number, numbers))


def write_proof(world, lines):
    table = TableWriter()
    steps = [[rule, list(map(table.refer, world.all(terms))), *rest] for rule, terms, *rest in lines]
    return json.loads(json.dumps({"terms": table.rows, "steps": steps}))
