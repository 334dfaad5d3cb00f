"""Terms as SMT-LIB text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from kern.logic.derived import SEQUENCE_NAMES
from kern.logic.numerals import show_rational
from kern.logic.sorts import Sort
from kern.logic.terms import Term
from kern.logic.walk import subterms

_SIMPLE_SYMBOL = re.compile(r"(?![0-9]|(!|_|as|exists|forall|let|match|par)\Z)[\w~!@$%^&*+=<>.?/-]+")


def show_symbol(name: str) -> str:
    return name if _SIMPLE_SYMBOL.fullmatch(name) else f"|{name}|"


def show_sort(sort: Sort) -> str:
    if sort.indices:
        return str(sort)
    name = show_symbol(sort.name)
    return f"({name} {' '.join(map(show_sort, sort.args))})" if sort.args else name


def show_string(text: str) -> str:
    plain = (c if " " <= c <= "~" and c != "\\" else f"\\u{{{ord(c):x}}}" for c in text)
    return '"' + "".join(plain).replace('"', '""') + '"'


def show_term(root: Term, variables: Sequence[str] = (), limit: int | None = None) -> str:
    """`variables` names the loose ones. Text past `limit` characters is cut."""
    pieces, length = [], 0
    for piece in _pieces(root, variables):
        pieces.append(piece)
        length += len(piece)
        if limit is not None and length > limit:
            return "".join(pieces)[:limit] + " ..."
    return "".join(pieces)


def _pieces(root: Term, variables: Sequence[str]) -> Iterator[str]:
    ordered = list(subterms(root))
    uses = Counter(arg for term in ordered for arg in term.args)
    taken = {*variables, *(_head(term) for term in ordered if term.op not in ("bound", "forall"))}
    fresh = (name for number in count(1) if (name := f"?{number}") not in taken)
    shared = {term: next(fresh) for term in ordered if uses[term] > 1 and term.args and not term.loose}
    for term, name in shared.items():
        yield f"(let (({name} "
        yield from _written_out(term, shared, fresh, [])
        yield ")) "
    yield from _written_out(root, shared, fresh, list(variables))
    yield ")" * len(shared)


def _written_out(
    root: Term, shared: dict[Term, str], fresh: Iterator[str], names: list[str]
) -> Iterator[str]:
    pending: list[Term | str | int] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, int):
            del names[-item:]
        elif item in shared and item is not root:
            yield shared[item]
        elif item.op == "bound":
            yield names[-1 - item.params[0]]
        elif item.op == "forall":
            bound = [(next(fresh), sort) for sort in item.params]
            names += [name for name, _ in bound]
            yield f"(forall ({' '.join(f'({name} {show_sort(sort)})' for name, sort in bound)}) "
            pending += [len(bound), ")", item.args[0]]
        elif item.op == "not" and item.negated.op == "true":
            yield "false"
        elif item.args:
            yield "(" + _head(item)
            pending += [")", *(part for arg in reversed(item.args) for part in (arg, " "))]
        else:
            yield _head(item)


def _head(term: Term) -> str:
    params = term.params
    match term.op:
        case "function":
            return show_symbol(params[0].name)
        case "constructor":
            name = show_symbol(params[0].name)
            return f"(as {name} {show_sort(term.sort)})" if term.sort.args else name
        case "selector":
            return show_symbol(params[0].selectors[params[1]])
        case "tester":
            return f"(_ is {show_symbol(params[0].name)})"
        case "const" | "seq.empty":
            return f"(as {term.op} {show_sort(term.sort)})"
        case "int" | "real":
            return _number(term)
        case "bv":
            return f"(_ bv{show_rational(params[0])} {params[1]})"
        case "string":
            return show_string(params[0])
        case op if op in SEQUENCE_NAMES and term.args[0].sort.kind == "Seq":
            return SEQUENCE_NAMES[op]
        case "element":
            return f"{show_symbol(term.sort.name)}!{params[0]}"
        case "free":
            return f"?v{params[0]}"
        case "witness":
            return f"?witness{params[0].id}.{params[1]}"
    name = "to_fp" if term.op == "fp.from_bits" else term.op
    return f"(_ {name} {' '.join(map(show_rational, params))})" if params else name


def _number(term: Term) -> str:
    value = term.params[0]
    text = show_rational(abs(value.numerator)) + (".0" if term.op == "real" else "")
    if value.denominator != 1:
        text = f"(/ {text} {show_rational(value.denominator)}.0)"
    return f"(- {text})" if value < 0 else text
