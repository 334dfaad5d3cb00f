"""Obligations and models as plain data, to pass between processes."""

from typing import Any

from kern.logic.errors import IllFormed
from kern.logic.obligation import Definition, Model, Obligation, Signature, Table
from kern.logic.sorts import Sort
from kern.logic.symbols import Constructor, Datatype, Function
from kern.logic.table import TableReader, TableWriter, expect, read_sort, write_sort
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms

Data = dict[str, Any]


def write_obligation(obligation: Obligation) -> Data:
    """Only the functions that it uses are named, so that other declarations do not change it."""
    signature, table = obligation.signature, TableWriter()
    quantifiers = subterms(*obligation.assertions) if obligation.patterns else ()
    data: Data = {
        "sorts": signature.sorts,
        "datatypes": [
            [write_sort(sort), [[c.name, c.selectors, list(map(write_sort, c.fields))] for c in constructors]]
            for sort, constructors in signature.datatypes.values()
        ],
        "definitions": [
            [function.name, table.refer(body), [member.name for member in group]]
            for function, (body, group) in signature.definitions.items()
        ],
        "assertions": list(map(table.refer, obligation.assertions)),
        "patterns": [
            [table.refer(term), [list(map(table.refer, pattern)) for pattern in obligation.patterns[term]]]
            for term in quantifiers
            if term in obligation.patterns and _in_scope(signature, obligation.patterns[term])
        ],
        "terms": table.rows,
    }
    used = [row[1][0] for row in table.rows if row[0] == "function"] + [f.name for f in signature.definitions]
    functions = (signature.functions[name] for name in dict.fromkeys(used))
    return data | {
        "functions": [[f.name, list(map(write_sort, f.domain)), write_sort(f.range)] for f in functions]
    }


def _in_scope(signature: Signature, patterns: tuple[tuple[Term, ...], ...]) -> bool:
    """The same quantifier may have been written with these patterns in another scope."""
    inside = subterms(*(trigger for pattern in patterns for trigger in pattern))
    return all(signature.functions.get(t.params[0].name) == t.params[0] for t in inside if t.op == "function")


def read_obligation(data: Data) -> Obligation:
    """For the solver's side only: the checker takes obligations from nothing but a contract."""

    def read_sorts(written: list[Any]) -> tuple[Sort, ...]:
        return tuple(read_sort(each, None) for each in written)

    terms, signature = Terms(), Signature(sorts=data["sorts"])
    for written, constructors in data["datatypes"]:
        sort = read_sort(written, None)
        signature.datatypes[sort.name] = Datatype(
            sort, tuple(Constructor(n, sort, tuple(names), read_sorts(f)) for n, names, f in constructors)
        )
    functions = signature.functions
    for name, domain, result in data["functions"]:
        functions[name] = Function(name, read_sorts(domain), read_sort(result, None))
    term = TableReader(terms, signature, data["terms"]).term
    for name, body, group in data["definitions"]:
        signature.definitions[functions[name]] = Definition(term(body), tuple(functions[n] for n in group))
    patterns = {term(owner): tuple(tuple(map(term, p)) for p in each) for owner, each in data["patterns"]}
    return Obligation(terms, signature, tuple(map(term, data["assertions"])), patterns)


def write_model(model: Model) -> Data:
    table = TableWriter()
    refer = table.refer
    return {
        "sizes": [[write_sort(sort), size] for sort, size in model.sizes.items()],
        "functions": [
            [function.name, [[[list(map(refer, args)), refer(value)] for args, value in rows], refer(rest)]]
            for function, (rows, rest) in model.functions.items()
        ],
        "arrays": [[function.name, refer(element)] for function, element in model.arrays.items()],
        "witnesses": [list(map(refer, pair)) for pair in model.witnesses.items()],
        "choices": [list(map(refer, pair)) for pair in model.choices],
        "measures": [[function.name, refer(measure)] for function, measure in model.measures.items()],
        "terms": table.rows,
    }


def read_model(data: object, obligation: Obligation) -> Model:
    """Trusts nothing in `data`."""
    fields, signature = expect(data, dict), obligation.signature
    term = TableReader(obligation.terms, signature, fields.get("terms")).term

    def function(name: object) -> Function:
        if expect(name, str) not in signature.functions:
            raise IllFormed(f"the contract does not declare {name}")
        return signature.functions[str(name)]

    def table(written: object) -> Table:
        [(rows, rest)] = _pairs([written])
        return Table([(tuple(map(term, expect(a, list))), term(v)) for a, v in _pairs(rows)], term(rest))

    return Model(
        sizes={read_sort(sort, signature): expect(size, int) for sort, size in _pairs(fields.get("sizes"))},
        functions={function(name): table(written) for name, written in _pairs(fields.get("functions"))},
        arrays={function(name): term(element) for name, element in _pairs(fields.get("arrays", []))},
        witnesses={term(witness): term(value) for witness, value in _pairs(fields.get("witnesses"))},
        choices=[(term(call), term(value)) for call, value in _pairs(fields.get("choices"))],
        measures={function(name): term(measure) for name, measure in _pairs(fields.get("measures"))},
    )


def _pairs(data: object) -> list[list[Any]]:
    if any(len(expect(pair, list)) != 2 for pair in expect(data, list)):
        raise IllFormed("expected a list of pairs")
    return expect(data, list)
