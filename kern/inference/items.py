"""Candidates about every item so far, or some: from the loop's body, and from its variables' types."""

import ast
from collections.abc import Iterator
from itertools import permutations

from kern.inference import phrases
from kern.inference.comprehensions import fresh_names
from kern.inference.phrases import negated, plus, replaced, span
from kern.inference.runs import Observed
from kern.inference.sites import Site
from kern.inference.vocabulary import Variable
from kern.logic.sorts import INT
from kern.python.conditions import conjuncts
from kern.python.hints import BEFORE, ROUNDS_DONE
from kern.python.lower import shapes
from kern.python.lower.values import NONE, Listed, Mapped, Scalar, Text, Value
from kern.python.modules import bound_names

_MOST_SEQUENCES = 4


class Items:
    def __init__(self, site: Site, seen: Observed) -> None:
        self._site, self._seen, self._vocabulary = site, seen, site.vocabulary
        self._changing = site.changing_names(site.vocabulary)
        self._k, self._j = next(fresh := fresh_names({*site.names})), next(fresh)
        self._guards = [each for each in site.vocabulary.guards() if not seen.holds(each)]
        self._flags = [each for each in self._guards if " == " not in each]
        self._places = [e.text for loop in (site, *site.outer) for e in loop.counters if e.text in site.names]

    def from_the_body(self) -> Iterator[str]:
        """What a round tests or stores, said of all the rounds that are done."""
        k = self._k
        for counter, condition in ((c, e) for c in self._site.counters[:2] for e in self._conditions(c)):
            if counter.text not in phrases.names(condition):
                continue
            now, first = counter.text, counter.start or "0"
            spans = [span(plus(first, -1), now), span(first, now), span(plus(now, 1), plus(first, 1))]
            # A round may hand its item on to the next place, as a bubble sort does.
            handed = [replaced(condition, {plus(now, step): now, now: k}) for step in (1, -1)]
            for item in dict.fromkeys([replaced(condition, {now: k}), *handed]):
                for rounds in filter(self._is_ever_filled, spans):
                    for text in (f"all({each} for {k} in {rounds})" for each in (f"({item})", negated(item))):
                        yield from self._seen.ways(text, self._guards)
                        yield from self._seen.ways(text, self._flags, is_denied=True) if self._flags else ()
            for other in self._vocabulary.total_numbers():  # It may be where the condition last held.
                if other.changes and other.text.isidentifier() and other is not counter:
                    for part in map(ast.unparse, conjuncts([phrases.parsed(condition)])):
                        if now in phrases.names(part):
                            yield from self._seen.ways(replaced(part, {now: other.text}), self._guards)

    def _is_ever_filled(self, items: str) -> bool:
        return not self._seen or any(self._seen.values(f"len({items})"))

    def _conditions(self, counter: Variable) -> Iterator[str]:
        node = self._site.node
        known = _items_of(node.target, node.iter, counter) if isinstance(node, ast.For) else {}
        assigned = bound_names(node.body)

        def walk(body: list[ast.stmt], path: list[str]) -> Iterator[str]:
            def text(expression: ast.expr) -> str:
                return replaced(ast.unparse(expression), known)

            def stated(fact: str) -> str:
                return phrases.tidied(" or ".join([*(f"({negated(each)})" for each in path), fact]))

            for statement in body:
                match statement:
                    case ast.If(test, then, otherwise):
                        yield text(test)
                        yield from walk(then, [*path, text(test)])
                        yield from walk(otherwise, [*path, negated(text(test))])
                    case ast.Assign([ast.Subscript() as place], value) if not isinstance(
                        place.slice, ast.Slice
                    ):
                        yield stated(f"{text(place)} == ({text(value)})")
                    case _ if appended := _appended(statement):
                        items, item = ast.unparse(appended[0]), text(appended[1])
                        yield stated(f"({item}) in {items}")
                        for each in self._vocabulary.numbers:
                            if each.text == f"len({items})":
                                index = _shifted(counter.text, counter.start or "0", each.start or "0")
                                yield stated(f"{items}[{index}] == ({item})")
                    case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                        ast.Name(name), _, ast.expr() as value
                    ):
                        if assigned.count(name) == 1 and name not in phrases.names(text(value)):
                            known[name] = text(value)

        return (each for each in walk(node.body, []) if len(each) < 300)

    def single_items(self) -> list[Variable]:
        """The ints at the ends of a list, and where a variable points."""
        indexes = {
            ast.unparse(e.slice) for e in ast.walk(self._site.function) if isinstance(e, ast.Subscript)
        }
        numbers = [each for each in self._vocabulary.total_numbers() if each.text.isidentifier()]
        places = [e.text for e in numbers if e.text in indexes or (e.changes and e.text not in self._places)]
        places += [plus(each, -1) for each in self._places[:1]]
        found = [
            Variable(text, NONE, None if self._changing.isdisjoint(phrases.names(text)) else text, True)
            for each in self._lists_of_ints()
            for text in (
                f"{each.text}[{place}]" for place in [*places[:3], *(["0", "-1"] if each.changes else [])]
            )
        ]
        return found[:8]

    def sums(self) -> list[Variable]:
        """Of each list of ints, and of its part that is done."""
        texts = [
            f"sum({each.text}{part})"
            for each in self._lists_of_ints()
            for part in ("", *(f"[:{place}]" for place in self._places[:1] if not each.changes))
        ]
        return [Variable(each, NONE, each if self._is_news(each) else None) for each in texts]

    def _lists_of_ints(self) -> list[Variable]:
        return [each for each in self._sequences() if _is_int(self._item(each.value))]

    def _sequences(self) -> list[Variable]:
        found = [each for each in self._vocabulary.sequences if not each.is_partial]
        return sorted(found, key=lambda each: not each.changes)[:_MOST_SEQUENCES]

    def _item(self, value: Value) -> Value:
        return shapes.any_item(self._site.cx.f, value.items) if isinstance(value, Listed) else NONE

    def from_the_types(self) -> Iterator[str]:
        k, numbers = self._k, [each.text for each in self._vocabulary.total_numbers()]
        limits = ["0", "1", *numbers, *(each.text for each in self.single_items())]
        for each in self._sequences():
            items, item = each.text, self._item(each.value)
            for choices in self._of_an_item(each, item, limits):
                yield from self._widest(each, [f"all({choice} for {k} in {{}})" for choice in choices])
            if _is_int(item):
                yield from self._of_order(each)
                for other in (
                    e for e in self._vocabulary.numbers if e.changes and e.text not in self._places
                ):
                    for part in [items, *(f"{items}[:{place}]" for place in self._places[:1])]:
                        yield from self._seen.ways(f"{other.text} in {part}", self._guards)
        for each in self._vocabulary.tables:
            yield from filter(self._seen.holds, self._of_a_table(each, limits[: 2 + len(numbers)]))

    def _of_an_item(self, sequence: Variable, item: Value, limits: list[str]) -> Iterator[list[str]]:
        """Each list has conditions of which the first that holds will do."""
        it, others = f"{sequence.text}[{self._k}]", [e.text for e in self._sequences() if e is not sequence]
        if sequence.changes:
            earlier = replaced(sequence.text, {e: f"{BEFORE}({e})" for e in phrases.names(sequence.text)})
            for each in (earlier, *others):
                yield from ([f"{it} == {each}[{self._k}]"], [f"{it} in {each}"])
        if _is_int(item):
            for limit in (*limits, self._k):
                yield from (
                    [f"{it} {relation} {limit}" for relation in pair] for pair in (("<", "<="), (">", ">="))
                )
        elif isinstance(item, Listed | Text):
            sizes = [
                f"len({it}) == {plus(e, offset)}" for e in limits[1:] if "[" not in e for offset in (0, 1)
            ]
            yield from ([each] for each in (*sizes, f"len({it}) > 0"))
        elif isinstance(item, Scalar):
            yield [it, f"not {it}"]

    def _widest(self, sequence: Variable, choices: list[str]) -> Iterator[str]:
        """Over the whole sequence if that holds, or else over each part that a counter marks off."""
        size, ends = (
            f"len({sequence.text})",
            [plus(each, offset) for each in self._places for offset in (1, 0)],
        )
        parts = [span(*pair) for end in ends for pair in (("0", end), (end, size))]
        parts += [span(a, plus(b, offset)) for a, b in permutations(self._places, 2) for offset in (1, 0)]
        for spans in ([span("0", size)], filter(self._is_ever_filled, parts)):
            texts = ([each.format(rounds) for each in choices] for rounds in spans)
            found = [next(filter(self._seen.holds, each), "") for each in texts if self._is_news(each[0])]
            if any(found):
                yield from filter(None, found)
                return

    def _is_news(self, text: str) -> bool:
        return not self._changing.isdisjoint(phrases.names(text))

    def _of_order(self, sequence: Variable) -> Iterator[str]:
        k, j, items = self._k, self._j, sequence.text
        size = f"len({items})"
        for relations in (("<", "<="), (">", ">=")) if sequence.changes else ():
            pairs = [f"all({items}[{k}] {each} {items}[{j}] for " for each in relations]
            # Against all later items, or all earlier ones: that covers a partition too.
            yield from self._widest(
                sequence, [f"{e}{k} in {{}} for {j} in range({k} + 1, {size}))" for e in pairs]
            )
            yield from self._widest(sequence, [f"{e}{j} in {{}} for {k} in range({j}))" for e in pairs])

            for skipped in (
                self._places[:1] if self._site.outer else ()
            ):  # One item is on its way to its place.
                yield from self._widest(
                    sequence, [f"{e}{j} in {{}} if {j} != {skipped} for {k} in range({j}))" for e in pairs]
                )

    def _of_a_table(self, table: Variable, limits: list[str]) -> Iterator[str]:
        k, name, content = self._k, table.text, table.value
        if not table.changes or not isinstance(content, Mapped):
            return
        for other in (*self._sequences(), *(each for each in self._vocabulary.tables if each is not table)):
            yield f"all({k} in {other.text} for {k} in {name})"
            parts = [f"{other.text}[:{place}]" for place in self._places[:1] if other in self._sequences()]
            yield from (f"all({k} in {name} for {k} in {each})" for each in (other.text, *parts))
            yield from (f"all({k} in {each} for {k} in {name})" for each in parts)
            if _is_int(content.get):
                yield f"all({other.text}[{name}[{k}]] == {k} for {k} in {name})"
        numbers = [f"{name}[{k}]"] if _is_int(content.get) else []
        for each in numbers + ([k] if _is_int(shapes.any_item(self._site.cx.f, content.keys)) else []):
            for limit in limits:
                yield from (
                    f"all({each} {relation} {limit} for {k} in {name})" for relation in ("<", "<=", ">=")
                )


def _is_int(value: Value) -> bool:
    return isinstance(value, Scalar) and value.term.sort is INT


def _shifted(counter: str, first: str, size: str) -> str:
    """Where the item of this round goes, in a list that had `size` items when the counter was `first`."""
    if not phrases.names(f"{first}, {size}"):
        return plus(counter, int(size) - int(first))
    return counter if first == size else f"{counter} - ({first}) + ({size})"


def _appended(statement: ast.stmt) -> tuple[ast.expr, ast.expr] | None:
    match statement:
        case (
            ast.Expr(ast.Call(ast.Attribute(items, "append" | "add"), [item]))
            | ast.AugAssign(items, ast.Add(), ast.List([item]))
            | ast.Assign([items], ast.BinOp(_, ast.Add(), ast.List([item])))
        ):
            return items, item
    return None


def _items_of(target: ast.expr, source: ast.expr, counter: Variable) -> dict[str, str]:
    """What the variables of a `for` are, in terms of its counter."""
    index = counter.text if counter.text == ROUNDS_DONE else _shifted(counter.text, counter.start or "0", "0")
    match target, source:
        case ast.Tuple([_, inner]), ast.Call(ast.Name("enumerate"), [items, *_]):
            return _items_of(inner, items, counter)
        case ast.Tuple(parts), ast.Call(ast.Name("zip"), sources):
            return {
                n: e
                for pair in zip(parts, sources, strict=False)
                for n, e in _items_of(*pair, counter).items()
            }
        case ast.Name(name), ast.Call(ast.Name("reversed"), [items]):
            return {name: f"{ast.unparse(items)}[-1 - ({index})]"}
        case ast.Name(name), ast.Name() | ast.Attribute() | ast.Subscript():
            return {name: f"{ast.unparse(source)}[{index}]"}
        case ast.Tuple(parts), ast.Name() | ast.Attribute():
            return {ast.unparse(e): f"{ast.unparse(source)}[{index}][{n}]" for n, e in enumerate(parts)}
    return {}
