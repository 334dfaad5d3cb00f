"""Making the clock, random numbers, addresses and the order of sets depend on a seed, and nothing else.

With one seed both versions meet the same chances, so they differ only if their code does. A difference that
then stays the same under other seeds owes nothing to chance.
"""

from __future__ import annotations

import ast
import builtins
import gc
import os
import random
import sys
import time
from datetime import date, datetime, timezone
from typing import Any

from .pictures import without_addresses

# These take the items of an argument in its own order.
_READERS = {
    *("list", "tuple", "iter", "enumerate", "zip", "map", "filter", "sorted", "min", "max", "sum", "dict"),
    *("any", "all", "join", "extend", "fromkeys", "deque", "Counter", "reduce", "chain", "islice", "product"),
    *("combinations", "permutations", "groupby", "accumulate", "zip_longest", "nlargest", "nsmallest"),
}
_STEP_SECONDS = 137 * 86_400 + 5 * 3_600 + 7 * 60 + 11.137  # Every field of the date and time changes.


class Chance:
    """Making one takes control of this process, before the project is imported."""

    def __init__(self) -> None:
        self._start, self._seed = time.time(), 0
        self._random = random.Random()
        self._unseeded: list[random.Random] = []
        self._clutter: list[bytes] = []
        self._stop_the_clock()
        seed_generator = random.Random.seed

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None:
                self._unseeded.append(generator)
            seed_generator(generator, self._random.getrandbits(64) if a is None else a, version)

        setattr(random.Random, "seed", seed)  # noqa: B010
        os.urandom = vars(random)["_urandom"] = self._random.randbytes
        vars(builtins).update(_kern_in_order=self._in_order, _kern_pop=self._pop)
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self._seed = seed
        self._random.seed(seed)
        random.seed(seed)
        del self._unseeded[100:]
        for generator in self._unseeded:
            generator.seed(seed)
        if numpy := sys.modules.get("numpy.random"):
            numpy.seed(seed)
        if seed:  # Freed in any order, these leave holes that change which object gets which address.
            self._clutter = [bytes(size) for size in range(2, 200, 8) for _ in range(12)]
            self._random.shuffle(self._clutter)
            del self._clutter[::2]

    def _now(self) -> float:
        return self._start + self._seed * _STEP_SECONDS

    def _stop_the_clock(self) -> None:
        def now(kind: Any, tz: Any = None) -> Any:
            return kind.fromtimestamp(self._now(), tz)

        vars(time).update(time=self._now, time_ns=lambda: int(self._now() * 1e9), sleep=lambda _: None)
        # A subclass in their place would fail the project's tests of type, so the classes themselves change.
        of_date, of_datetime = (gc.get_referents(vars(kind))[0] for kind in (date, datetime))
        of_date["today"] = classmethod(lambda kind: kind.fromtimestamp(self._now()))
        of_datetime["now"] = classmethod(now)
        of_datetime["utcnow"] = classmethod(lambda kind: now(kind, timezone.utc).replace(tzinfo=None))
        vars(sys).get("_clear_internal_caches", vars(sys).get("_clear_type_cache"))()  # type: ignore[misc]

    def _in_order(self, value: Any) -> Any:
        if type(value) not in (set, frozenset) or len(value) < 2:
            return value
        items = sorted(value, key=lambda each: without_addresses(repr(each)), reverse=self._seed == 1)
        if self._seed > 1:
            random.Random(self._seed).shuffle(items)
        return items

    def _pop(self, value: Any) -> Any:
        if type(value) is not set or not value:
            return value.pop()
        value.remove(item := next(iter(self._in_order(value))))
        return item


def with_sets_in_order(tree: ast.Module) -> ast.Module:
    """Wherever the code takes the items of what may be a set, `Chance` decides their order."""

    def name(text: str, at: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Name(text, ast.Load()), at)

    def ordered(node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Starred, ast.Constant, ast.List, ast.Tuple, ast.GeneratorExp)):
            return node
        return ast.copy_location(ast.Call(name("_kern_in_order", node), [node], []), node)

    for node in list(ast.walk(tree)):
        if isinstance(node, (ast.For, ast.comprehension)):
            node.iter = ordered(node.iter)
        elif (
            isinstance(node, ast.YieldFrom)
            or (isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load))
            or (isinstance(node, ast.Assign) and all(isinstance(each, ast.Tuple) for each in node.targets))
        ):
            node.value = ordered(node.value)
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            if called in _READERS and not (called in ("min", "max") and node.args[1:]):
                node.args = list(map(ordered, node.args))
            elif (
                isinstance(node.func, ast.Attribute) and called == "pop" and not (node.args or node.keywords)
            ):
                node.args, node.func = [node.func.value], name("_kern_pop", node.func)
    return tree
