"""Whether a function's contract still promises all that it did."""

import ast
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from kern.gateway.declared_exceptions import code_of, last_name, names_of, raised_explicitly
from kern.gateway.desk import Desk
from kern.gateway.lemmas import Lemmas, Types, conjuncts, mentioned
from kern.gateway.sources import FileSource
from kern.gateway.survey import Function
from kern.project.definitions import Definitions
from kern.pysource.annotations import declared_type
from kern.pysource.calls import defaults_of, parameters
from kern.pysource.errors import Unsupported
from kern.pysource.functions import Translation
from kern.pysource.markers import Marker
from kern.pysource.modules import Defined, Module
from kern.pysource.replay import without_old
from kern.verdict.evidence import Outcome

_RESULT = "kern_result"  # A parameter cannot be named `result`.
_OLD, _NEW = "kern_old", "kern_new"  # The two modules, as a lemma imports them.


class Loss(NamedTuple):
    change: str  # "weakened" if that was shown, or "changed" if the opposite was not.
    message: str
    witness: Mapping[str, str] = {}


def weakened(meaning: str, witness: Mapping[str, str]) -> Loss:
    shown = ", ".join(f"{name} = {value}" for name, value in witness.items())
    return Loss("weakened", f"its contract is weaker: {meaning}" + f" ({shown[:400]})" * bool(shown), witness)


def undecided(why: str) -> Loss:
    return Loss("changed", f"its contract changed, and was not shown to be as strong: {why}")


class Comparison:
    """Each side's conditions mean what its own revision of the project defines."""

    def __init__(self, old: Function, new: Function, before: Definitions, after: Definitions) -> None:
        earlier, later = parameters(old.node.args), parameters(new.node.args)
        gone, added = [n for n in earlier if n not in later], [n for n in later if n not in earlier]
        renamed = dict(zip(gone, added, strict=True)) if len(gone) == len(added) else {}
        self._old = _Side(old, before, _OLD, {name: renamed.get(name, name) for name in earlier})
        self._new = _Side(new, after, _NEW, {name: name for name in later})
        # A call that was written for the old function leaves a new parameter at its default.
        defaults = {n: d for n, d in defaults_of(new.node.args).items() if n in added and not renamed}
        self._defaults = [f"{n} == {self._new.written(each)}" for n, each in defaults.items()]
        self._retyped = list(self._retypings())
        self._added = [each for key, each in self._new.requires.items() if key not in self._old.requires]
        self._lost = [each for key, each in self._old.ensures.items() if key not in self._new.ensures]
        self._now_diverges = bool(new.markers("diverges")) and not old.markers("diverges")
        was, now = self._old.raises, self._new.raises
        self._allowed = [each for each in now if not any(earlier.allows(each) for earlier in was)]
        demanded = {each.key for each in now if each.marker.is_conditional}
        self._undemanded = [each for each in was if each.marker.is_conditional and each.key not in demanded]
        exits = self._now_diverges or self._allowed or self._undemanded
        self.has_changed = bool(self._retyped or self._added or self._lost or exits)

    def _retypings(self) -> Iterator[str]:
        for name, kind in self._old.annotations.items():
            if name == _RESULT or name not in self._new.parameters.values():
                continue
            now = self._new.annotations.get(name)
            if now is None or ast.unparse(now) not in (ast.unparse(kind), f"{ast.unparse(kind)} | None"):
                yield name
                continue
            parts = self._new.parts_of(now)
            if any(parts.get(key, each) != each for key, each in self._old.parts_of(kind).items()):
                yield name

    def loss(self, desk: Desk, timeout: float) -> Loss | None:
        """None if the new contract is at least as strong."""
        with tempfile.TemporaryDirectory(prefix="kern-lemma-") as folder:
            for side in (self._old, self._new):
                Path(folder, f"{side.alias}.py").symlink_to(side.function.module.path or "")
            module = FileSource(f"import {_OLD}, {_NEW}", str(Path(folder, "lemma.py")))
            types = dict.fromkeys([*self._old.parameters.values(), *self._new.parameters], None) | {
                name: self._new.written(each)
                for name, each in (self._new.annotations | self._old.annotations).items()
            }
            found = list(self._losses(Lemmas(desk, module, types, timeout)))
        found += [undecided(f"the type of `{name}` changed") for name in self._retyped]
        found += [weakened("`diverges` allows it never to return", {})] if self._now_diverges else []
        return max(found, key=lambda each: each.change == "weakened", default=None)

    def _losses(self, lemmas: Lemmas) -> Iterator[Loss]:
        # The values have the new classes, so they would differ from whatever the old ones build.
        given = self._defaults + [each.text for each in self._old.requires.values() if not each.uses_a_class]
        if any(each.uses_a_class for each in self._lost):
            yield undecided("a condition that uses a class is not as it was")
        if added := [each.text for each in self._added]:
            yield from _unless_implied(lemmas, given, added, "`requires` rules out arguments that it allowed")
        yield from (
            self._exit_losses(lemmas, given) if self._old.raises else self._upgrade_losses(lemmas, given)
        )
        if not (lost := [each.text for each in self._lost if not each.uses_a_class]):
            return
        # What held on entry need not hold on return of an object that the function may change.
        changeable = {} if self._new.changes_nothing() else _mutable(lemmas.types)

        def on_return(text: str) -> str:
            plain = without_old(ast.parse(text, mode="eval").body)
            return text if mentioned(changeable, [text]) else ast.unparse(plain)

        given += [
            f"not ({each.when.text})"
            for each in self._new.raises
            if each.marker.is_conditional and not each.when.uses_a_class
        ]
        given = [each for each in given if not mentioned(changeable, [each])]
        given += [on_return(each.text) for each in self._new.ensures.values()]
        lost = list(map(on_return, lost))
        # Nothing holds a function to its return annotation, and falling off the end gives None.
        kind = lemmas.types.get(_RESULT)
        is_optional = kind is None or "None" in kind or "Optional[" in kind
        for each in [kind] if is_optional else [kind, f"{kind} | None"]:
            typed = lemmas._replace(types={**lemmas.types, _RESULT: each})
            yield from _unless_implied(typed, given, lost, "`ensures` allows a result that it did not")

    def _exit_losses(self, lemmas: Lemmas, given: list[str]) -> Iterator[Loss]:
        def unless_covered(each: _Raises, others: list[_Raises], meaning: str) -> Iterator[Loss]:
            if not others and not each.marker.is_conditional:
                yield weakened(meaning, {})
            elif any(one.when.uses_a_class for one in (each, *others)):
                yield undecided("a condition that uses a class is not as it was")
            else:
                cases = " or ".join(f"({other.when.text})" for other in others) or "False"
                yield from _unless_implied(lemmas, [*given, each.when.text], [cases], meaning)

        for each in self._allowed:
            wider = [other for other in self._old.raises if other.names & each.ancestors]
            yield from unless_covered(
                each, wider, f"`raises {each.marker.text}` allows an exception that it did not"
            )
        for each in self._undemanded:
            demands = [other for other in self._new.raises if other.marker.is_conditional]
            yield from unless_covered(
                each, demands, f"a call may return where it said `raises {each.marker.text}`"
            )

    def _upgrade_losses(self, lemmas: Lemmas, given: list[str]) -> Iterator[Loss]:
        """A contract's first `raises` markers lose nothing if they only say what its code did already."""
        if not self._allowed:
            return
        old, new = self._old, self._new
        raised = raised_explicitly(old.function, old.definitions)
        for each in self._allowed:
            if last_name(each.exception) not in raised:
                yield weakened(f"`raises {each.marker.text}` allows what its code did not raise before", {})
                return
        if code_of(old.function, old.definitions) == code_of(new.function, new.definitions):
            return
        # A `requires` that raises rules the call out, so this one says that the old code returned.
        answer = lemmas.returns([*given, f"({old.call()}, 0)[1] == 0"], new.call())
        if witness := answer.details.get("arguments"):
            yield weakened("its first `raises` covers a call that used to return", witness)
        elif answer.outcome is not Outcome.PROVED:
            yield undecided(
                "its code changed along with its first `raises`; add the marker in a change of its own"
            )


def _mutable(types: Types) -> Types:
    plain = {"int", "bool", "None"}
    return {
        n: kind for n, kind in types.items() if n != _RESULT and not set((kind or "").split(" | ")) <= plain
    }


def _unless_implied(lemmas: Lemmas, given: list[str], goals: list[str], meaning: str) -> Iterator[Loss]:
    answer = lemmas.implication(given, goals)
    if answer.outcome is Outcome.REFUTED:
        values = answer.details["counterexample"]
        yield weakened(meaning, {name.replace(_RESULT, "result"): each for name, each in values.items()})
    elif answer.outcome is not Outcome.PROVED:
        is_partial = answer.outcome is Outcome.UNSUPPORTED
        if not is_partial or lemmas.implication(lemmas.provable(given), goals).outcome is not Outcome.PROVED:
            yield undecided(f"the comparison is {answer.outcome}")


class _Condition(NamedTuple):
    text: str
    uses_a_class: bool


class _Raises(NamedTuple):
    marker: Marker
    exception: ast.expr
    names: set[str]
    ancestors: set[str]
    key: tuple[str, str]  # Of its condition.
    when: _Condition

    def allows(self, other: "_Raises") -> bool:
        """Whether it plainly allows all that the other does."""
        return bool(self.names & other.ancestors) and (
            not self.marker.is_conditional or self.key == other.key
        )


class _Side:
    """One revision's contract, as text for a lemma."""

    def __init__(
        self, function: Function, definitions: Definitions, alias: str, names: dict[str, str]
    ) -> None:
        self.function, self.alias, self.parameters = function, alias, names
        self.definitions = definitions
        node, defaults = function.node, defaults_of(function.node.args)
        self.annotations = {
            names[name]: _declared(function.module, _unquoted(each.annotation), defaults.get(name))
            for name, each in parameters(node.args).items()
            if each.annotation
        } | ({_RESULT: _unquoted(node.returns)} if node.returns else {})
        self.requires = dict(map(self._condition, conjuncts(function, "requires")))
        self.ensures = dict(map(self._condition, conjuncts(function, "ensures")))
        self.raises = [
            _Raises(
                each,
                each.exception,
                *names_of(function, definitions, each.exception),
                *self._condition(each.condition),
            )
            for each in function.markers("raises")
            if each.exception
        ]

    def call(self) -> str:
        positional = {each.arg for each in self.function.node.args.posonlyargs}
        listed = (each if name in positional else f"{name}={each}" for name, each in self.parameters.items())
        return f"{self.alias}.{self.function.name}({', '.join(listed)})"

    def changes_nothing(self) -> bool:
        """Nothing that the translator supports changes an object."""
        with suppress(Unsupported):
            Translation(self.function.module, self.function.node)
            return True
        return False

    def written(self, expression: ast.expr) -> str:
        return ast.unparse(_Qualified(self.function.module, self.alias, {}).visit(deepcopy(expression)))

    def parts_of(self, annotation: ast.expr) -> dict[str, str]:
        """What the aliases in a type stand for, and the types of its classes' fields."""
        parts: dict[str, str] = {}
        for _, name, node in self.definitions.reached(self.function.file, [annotation]):
            if isinstance(node, ast.ClassDef):
                fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
                parts |= {f"{name}.{ast.unparse(each.target)}": ast.dump(each.annotation) for each in fields}
                parts[name] = "class"
            elif isinstance(node, ast.Assign | ast.AnnAssign) and _is_type(node.value):
                parts[name] = ast.dump(node)
        return parts

    def _condition(self, condition: ast.expr) -> tuple[tuple[str, str], _Condition]:
        """With a key of its spelling and the definitions that it uses, so that equal keys mean the same."""
        function = self.function
        local = {**self.parameters, "result": _RESULT}
        hidden = {name: f"kern_{each}" for name, each in local.items()}  # They hide globals.
        owners = [ast.Name(each) for each in function.name.split(".")[:-1]]
        names = {local.get(each.id, "") for each in ast.walk(condition) if isinstance(each, ast.Name)}
        types = [each for name, each in self.annotations.items() if name in names]
        types += owners if names - {"", *self.annotations} else ()
        plain = _Qualified(None, "", hidden).visit(deepcopy(condition))
        key = (ast.dump(plain), self.definitions.meaning(function.file, [plain], types))
        qualified = _Qualified(function.module, self.alias, local).visit(deepcopy(condition))
        used = self.definitions.reached(function.file, [plain])
        return key, _Condition(ast.unparse(qualified), any(isinstance(e.node, ast.ClassDef) for e in used))


def _declared(module: Module, annotation: ast.expr, default: ast.expr | None) -> ast.expr:
    with suppress(Unsupported, RecursionError):
        return declared_type(annotation, default, module)
    return declared_type(annotation, default)


def _is_type(value: ast.expr | None) -> bool:
    """As against a constant that one of a class's methods uses."""
    return value is not None and any(isinstance(each, ast.Name) for each in ast.walk(value))


def _unquoted(annotation: ast.expr) -> ast.expr:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        with suppress(SyntaxError, ValueError):
            return ast.parse(annotation.value.strip(), mode="eval").body
    return annotation


class _Qualified(ast.NodeTransformer):
    """Renames the `local` names, and has the rest read from the module under its alias."""

    def __init__(self, module: Module | None, alias: str, local: Mapping[str, str]) -> None:
        self._module, self._alias, self._local = module, alias, local

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._local or self._module is None:
            return ast.Name(self._local.get(node.id, node.id), ast.Load())
        with suppress(Unsupported, RecursionError):
            match self._module.look_up(node.id, node):
                case str(full) if full == f"builtins.{node.id}":
                    return node
                # The prover refuses a list that another module can reach, as the lemma would.
                case Defined(home, ast.List() as items) if home is self._module and home.only_reads(node.id):
                    return _Qualified(home, self._alias, {}).generic_visit(deepcopy(items))
        return ast.Attribute(ast.Name(self._alias), node.id)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_old = isinstance(node.func, ast.Name) and node.func.id == "old"
        self.generic_visit(node)
        if is_old and not (self._module and self._module.defines("old")):
            node.func = ast.Name("old", ast.Load())
        return node

    def visit_GeneratorExp(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
    ) -> ast.AST:
        """Its variables get names that no renamed parameter can have."""
        bound = (n.id for each in node.generators for n in ast.walk(each.target) if isinstance(n, ast.Name))
        fresh = {name: f"kern_each_{name}" for name in bound}
        outermost = self.visit(deepcopy(node.generators[0].iter))
        _Qualified(self._module, self._alias, {**self._local, **fresh}).generic_visit(node)
        node.generators[0].iter = outermost
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp
