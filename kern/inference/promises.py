"""Candidates from the contract: what is promised of the whole, said of the part that the loop has done."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

from kern.inference import comprehensions, phrases
from kern.inference.comprehensions import COMPREHENSIONS
from kern.inference.phrases import parsed, plus, replaced
from kern.inference.runs import TOO_DEAR, Observed
from kern.inference.sites import Site
from kern.python.conditions import OLD, conjuncts, is_old, names_in
from kern.python.contracted import parameters
from kern.python.errors import Unsupported
from kern.python.markers import Marker
from kern.python.modules import Defined, bound_names

Change = Callable[[str], str]  # From a place in the loop's course to what is said of it.
_LONGEST = 600  # In characters.


class Promises:
    def __init__(self, site: Site, seen: Observed, claimed: list[Marker]) -> None:
        """`claimed` are the claim's `ensures`, which a helper with none may be there to meet."""
        self._site, self._seen, self._vocabulary = site, seen, site.vocabulary
        self._changing = site.changing_names(site.vocabulary)
        self._counters = [
            each.text for loop in (site, *site.outer) for each in loop.counters if each.text in site.names
        ]
        self._in_use = site.relevant | {*self._counters}
        self._sequences = {each.text: each.changes for each in site.vocabulary.sequences}
        self._stated = [each for each in dict.fromkeys(self._conditions(claimed)) if len(each) < _LONGEST]

    def _renamed(self, text: str) -> str:
        return comprehensions.without_range_tests(
            comprehensions.with_fresh_variables(text, {*self._site.names})
        )

    def _conditions(self, claimed: list[Marker]) -> Iterator[str]:
        site, function, module = self._site, self._site.function, self._site.frame.module
        markers = module.markers_of(function)
        for each in [*markers, *([] if module.markers_of(function, "ensures") else claimed)]:
            for part in conjuncts([each.condition]):
                if each.kind in ("ensures", "raises") or (
                    each.kind == "requires" and names_in(part) & self._changing
                ):
                    yield from self._in_variables(ast.unparse(part), each.kind)
        for node in ast.walk(function):
            yield from [self._renamed(ast.unparse(node.test))] if isinstance(node, ast.Assert) else []
            if isinstance(node, ast.For | ast.While) and node is not site.node:
                yield from (self._renamed(each.text) for each in module.markers_of(node, "invariant"))
        for _, each in site.frame.owner.invariants() if site.frame.owner else ():
            yield self._renamed(each.text)

    def _in_variables(self, text: str, kind: str) -> Iterator[str]:
        function = self._site.function
        given = parameters(function.args) if isinstance(function, ast.FunctionDef) else {}
        rebound = {e: f"{OLD}({e})" for e in bound_names(getattr(function, "body", [])) if e in given}
        at_entry = {each: f"{OLD}({each})" for each in given if each in self._changing} | rebound

        def on_entry(node: ast.expr) -> str | None:
            if isinstance(node, ast.Call) and is_old(node):
                return replaced(ast.unparse(node.args[0]), at_entry)
            return rebound.get(node.id) if isinstance(node, ast.Name) and kind != "requires" else None

        text = phrases.rewritten(self._renamed(text), on_entry)
        results = [ast.unparse(e.value) for e in ast.walk(function) if isinstance(e, ast.Return) and e.value]
        for node in ast.walk(function):  # A result may be put together after the loop.
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    if node.lineno > (self._site.node.end_lineno or 0):
                        results += [replaced(e, {name: ast.unparse(value)}) for e in results[:8]]
        results += [each.text for each in self._vocabulary.sequences if each.changes]
        if kind == "ensures" and "result" in phrases.names(text):
            yield from (replaced(text, {"result": each}) for each in dict.fromkeys(results))
        else:
            yield text

    def candidates(self, is_thorough: bool) -> Iterator[str]:
        """The thorough ones narrow an inner quantifier."""
        yield from () if is_thorough else self._accumulations()
        for piece in dict.fromkeys(e for each in self._stated for e in self._pieces(parsed(each))):
            whole = self._ways(piece)
            if not is_thorough:
                yield from whole
            if is_thorough or piece not in whole:
                for change, counter in product(self._changes(piece, is_thorough), self._counters):
                    found = [e for offset in (0, 1) for e in self._ways(change(plus(counter, offset)))]
                    yield from (e for e in found or self._ways(change(plus(counter, -1))) if e not in whole)

    def _ways(self, text: str) -> list[str]:
        used = phrases.names(text)
        if self._changing.isdisjoint(used) or not used & self._site.frame.names <= self._in_use:
            return []
        guards = [each for each in self._vocabulary.guards() if not self._seen.holds(each)]
        return self._seen.ways(text, guards) + (self._seen.ways(text, guards, True) if self._seen else [])

    def _pieces(self, node: ast.expr) -> Iterator[str]:
        """A condition, and those that it is made of."""
        is_a_denial = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        if not is_a_denial and len({ast.dump(e) for e in self._quantifiers(node)}) < 2:
            yield ast.unparse(node)
        match node:
            case ast.BoolOp(_, parts):
                inner = parts
            case ast.UnaryOp(ast.Not(), part):
                inner = [part]
            case ast.IfExp(test, then, otherwise):
                inner = [test, then, otherwise]
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is()], [right]):
                inner = [each for each in (left, right) if self._is_a_condition(each)]
                inner += self._item_by_item(ast.unparse(left), ast.unparse(right))
            case ast.Compare(item, [ast.In() | ast.NotIn()], [ast.Name(items)]) if items in self._sequences:
                k = next(comprehensions.fresh_names({*self._site.names, *names_in(node)}))
                inner = [parsed(f"all({items}[{k}] != ({ast.unparse(item)}) for {k} in range(len({items})))")]
            case ast.Compare(left, ops, rights) if len(ops) > 1:
                inner = [
                    ast.Compare(a, [op], [b]) for a, op, b in zip([left, *rights], ops, rights, strict=False)
                ]
            case _:
                inner = [body] if (body := self._unfolded(node)) else []
        for each in inner:
            yield from self._pieces(each)

    def _item_by_item(self, *sides: str) -> list[ast.expr]:
        """A list that is changed in place is right only in part until the loop ends."""
        k = next(comprehensions.fresh_names({*self._site.names, *names_in(*map(parsed, sides))}))
        equal = " == ".join(f"({each})[{k}]" for each in sides)
        return [
            parsed(f"all({equal} for {k} in range(len({each})))")
            for each in sides
            if self._sequences.get(each)
        ]

    def _quantifiers(self, node: ast.expr) -> list[ast.expr]:
        """The outermost."""
        parts = (
            node.values
            if isinstance(node, ast.BoolOp)
            else [node.operand]
            if isinstance(node, ast.UnaryOp)
            else []
        )
        is_one = isinstance(node, ast.Call) and self._is_a_condition(node)
        return [node] if is_one else [each for part in parts for each in self._quantifiers(part)]

    def _is_a_condition(self, node: ast.expr) -> bool:
        is_quantifier = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("all", "any")
        return is_quantifier or isinstance(node, ast.BoolOp | ast.Compare) or bool(self._unfolded(node))

    def _unfolded(self, node: ast.expr) -> ast.expr | None:
        """The call of a helper that only returns a quantifier, as that."""
        found = None
        with suppress(Unsupported):
            is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
            found = (
                self._site.frame.module.resolve(node.func) if isinstance(node, ast.Call) and is_call else None
            )
        match node, found:
            case ast.Call(_, given), Defined(
                _, ast.FunctionDef(name, args, [*_, ast.Return(ast.expr() as body)])
            ):
                if name not in names_in(body) and any(isinstance(e, COMPREHENSIONS) for e in ast.walk(body)):
                    values = dict(zip(parameters(args), map(ast.unparse, given), strict=False))
                    return parsed(replaced(self._renamed(ast.unparse(body)), values))
        return None

    def _changes(self, text: str, is_thorough: bool = False) -> Iterator[Change]:
        loops, sides = comprehensions.loops_in(text, is_outermost=not is_thorough), (True, False)
        changes = [partial(comprehensions.narrowed, text, *each) for each in product(loops[:3], sides)]
        if not is_thorough:
            changes += [partial(comprehensions.with_limit, text, each) for each in self._limits(text)]
            changes += [
                partial(comprehensions.sliced, text, *each) for each in product(self._sequences, sides)
            ]
        distinct = {each("_"): each for each in changes}
        return (change for sample, change in distinct.items() if sample != text)

    def _limits(self, text: str) -> list[str]:
        """The ints in it that a counter may stand for."""
        numbers = self._vocabulary.total_numbers()
        known = [e for loop in (self._site, *self._site.outer) for e in loop.limits(loop.vocabulary)]
        known += [
            each.text for each in numbers if each.text not in self._counters and each.text.startswith("len(")
        ]
        known += [each.start for each in self._site.counters if each.start and phrases.names(each.start)]
        known += [f"{OLD}({each})" for each in self._counters]
        known += [name for each in known for name in phrases.names(each) if name in (e.text for e in numbers)]
        present = {ast.unparse(each) for each in ast.walk(parsed(text)) if isinstance(each, ast.expr)}
        return [each for each in dict.fromkeys(known) if each in present and each not in self._counters]

    def _accumulations(self) -> Iterator[str]:
        """A variable holds what a function gives of the part that is done, or of the rest."""
        seen, totals = self._seen, [e for e in self._vocabulary.total_numbers() if e.changes]
        for whole in dict.fromkeys(each for text in self._stated for each in self._calls(parsed(text))):
            places = [plus(each, offset) for each in self._counters for offset in (0, 1, -1)]
            for part in dict.fromkeys(
                [whole, *(change(e) for change in self._changes(whole) for e in places)]
            ):
                if (
                    self._changing.isdisjoint(phrases.names(part))
                    or (rest := seen.where_a_number(part)) is None
                ):
                    continue
                for each, (form, holds) in product(totals, _RELATIONS.items()):
                    texts = (each.text, each.start or "", part, whole)
                    if (part != whole or "{3}" not in form) and all(map(holds, *map(rest.values, texts))):
                        yield form.format(*texts)

    def _calls(self, node: ast.expr) -> Iterator[str]:
        """With a counter for the variable of any quantifier that they stand in."""
        for each in ast.walk(node):
            match each:
                case ast.Call(ast.Name(name)) if name in ("all", "any", "len", "range", OLD):
                    pass
                case ast.Call() | ast.BinOp(op=ast.Pow()):
                    text = ast.unparse(each)
                    free = sorted(phrases.names(text) - phrases.names(ast.unparse(node)))
                    for counters in product(self._counters, repeat=len(free)) if len(free) < 2 else ():
                        for offset in (0, -1, 1) if free else (0,):
                            yield replaced(
                                text, {n: plus(c, offset) for n, c in zip(free, counters, strict=True)}
                            )


# Of a variable, its first value, the part and the whole.
_RELATIONS: dict[str, Callable[..., bool]] = {
    "{0} == {2}": lambda now, first, part, whole: now == part,
    "{0} == {1} + ({2})": lambda now, first, part, whole: isinstance(first, int) and now == first + part,
    "{0} + ({2}) == {3}": lambda now, first, part, whole: whole in (now + part, TOO_DEAR),
    "{0} * ({2}) == {3}": lambda now, first, part, whole: whole in (now * part, TOO_DEAR),
    "{2} == {3}": lambda now, first, part, whole: whole in (part, TOO_DEAR),
}
