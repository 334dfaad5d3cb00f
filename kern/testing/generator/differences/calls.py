"""How a function is called in both revisions, and which calls its old contract allows."""

from __future__ import annotations

import inspect
import keyword
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import ModuleType

from ....python.rulings import OUTSIDE, UNDECIDED, Ruling
from ...evaluator.calls import Contract
from ...evaluator.objects import Undecided
from ...protocol.differences import Sample, Subject, Trial
from ..search.compounds import ABSENT, Choice, Parameter
from ..search.domains import NoValues
from ..search.targets import Target
from ..search.trials import UNBUILT, Texts, with_aliases
from ..search.values import Value
from .inputs import UNKNOWN, Inputs
from .observing import Observer
from .samples import Among, Reader, in_docstring

_SECONDS_TO_ADMIT = 1.0


class Calls:
    """Making one raises `NoValues`, or another exception if the function cannot be found."""

    def __init__(self, old: Observer, subject: Subject, renamed: Mapping[str, str]) -> None:
        self._old, self._module = old, subject.old.module
        self.namespace = vars(module := old.modules[self._module])
        inputs = Inputs(self.namespace, old.is_projects, old.callees.invariants, renamed)
        self.imports = inputs.imports
        self.target = target = Target(module, subject.described, inputs)
        self.contract = Contract(subject.described, self.namespace, old.callees.invariants)
        self.contract.is_quick = old.callees.is_quick = True
        given = list(subject.samples)
        if not target.is_on_object:
            given += in_docstring(target.plain.__doc__ or "", target.name, target.parameters)
        for each in given:
            self.imports.update(each.imports)
        self.untyped = {each["name"] for each in subject.described["parameters"] if not each["annotation"]}
        self.untyped -= {target.parameters[0].name} if target.is_on_object else set()
        self.samples = self._with_samples(given, Reader(inputs, old.scope(self._module, self.imports)))
        if any(each.domain is UNKNOWN for each in target.parameters):
            raise NoValues(inputs.missing[0])
        self._renamed = target.renamed(subject.new.name.removesuffix(".setter").removesuffix(".deleter"))
        self.variables = list(self._variables(subject.variables))
        self._owner = subject.old.name.rpartition(".")[0].partition(".")[0].lower()
        self._taken = {
            "result",
            *(part for each in (subject.old, subject.new) for part in each.name.split(".")[:1]),
        }
        self._taken |= {each.partition(".")[0] for each in self.variables}

    def _with_samples(self, samples: list[Sample], reader: Reader) -> list[list[Value]]:
        """Each as a value for each parameter. A type that was seen replaces one that was guessed."""
        parameters = self.target.parameters
        if any(each["stars"] == 2 for each in self.contract.described["parameters"]):
            known = {each.name for each in parameters}
            names = sorted({name for each in samples for name in each.values} - known)
            parameters += [Parameter(name, ABSENT, is_keyword_only=True) for name in names]
        rows = []
        for sample in samples:
            with suppress(SyntaxError, ValueError, RecursionError):
                texts = with_aliases(
                    {p.name: sample.values[p.name] for p in parameters if p.name in sample.values}
                )
                rows.append({name: reader.value(text) for name, text in texts.items()})
        for place, each in enumerate(parameters):
            if seen := [row[each.name] for row in rows if each.name in row]:
                options = (
                    each.domain.options
                    if isinstance(each.domain, Choice) and not each.domain.is_guess
                    else [each.domain]
                )
                kept = [option for option in options if not option.is_guess and option is not UNKNOWN]
                parameters[place] = each._replace(domain=Choice([*kept, Among(seen)]))
        absent = Value(ABSENT, "")
        return [
            [
                Value(p.domain, None, [row.get(p.name, absent)]) if isinstance(p.domain, Choice) else absent
                for p in parameters
            ]
            for row in rows
        ]

    def _variables(self, listed: list[tuple[str, str]]) -> Iterator[str]:
        """Each through its module, since a call may rebind it. A class stands for its attributes of data."""
        for module, name in listed:
            value = vars(sys.modules.get(module, sys)).get(name, sys)
            if isinstance(value, ModuleType) or inspect.isroutine(value):
                continue
            aliases = (f"{module.rpartition('.')[2]}{end}" for end in ("", "_module"))
            free = (each for each in aliases if each.isidentifier() and each not in self.namespace)
            if not (
                alias := next(
                    (e for e in free if self.imports.setdefault(e, f"{module}:") == f"{module}:"), ""
                )
            ):
                continue
            if not isinstance(value, type):
                yield f"{alias}.{name}"
            for key, member in vars(value).items() if isinstance(value, type) else ():
                is_data = not (callable(member) or hasattr(member, "__get__") or type(member) is value)
                if is_data and not re.fullmatch(r"_\w+_|_abc_impl|_is_\w*protocol|_field\w+|model_\w+", key):
                    yield f"{alias}.{name}.{key}"

    def trial(
        self, texts: Texts, watched: list[str], by_name: bool = False, again: Texts | None = None
    ) -> Trial:
        """With `again`, a second call follows. An argument that is not in that is the same object again."""
        starred = {each.name for each in self.target.parameters if each.is_starred}
        texts = {name: text for name, text in texts.items() if not (name in starred and text == "()")}
        code = " ".join([*texts.values(), *(again or {}).values()])
        used = set(re.findall(r"(?<![\w.])\w+(?=[(.]| :=)", code))
        names = {name: self._local(name, used) for name in texts}
        made = []
        for target in (self.target, self._renamed):
            first = target.text(names, by_name)
            made.append(first if again is None else f"({first}, {target.text(again or names, False)})")
        wanted = {*re.findall(r"\w+", code), *(each.partition(".")[0] for each in self.variables)}
        imports = {name: origin for name, origin in self.imports.items() if name in wanted}
        return Trial({names[name]: text for name, text in texts.items()}, made[0], made[1], imports, watched)

    def _local(self, name: str, used: set[str]) -> str:
        if self.target.is_on_object and name == self.target.parameters[0].name:
            name = self._owner.lstrip("_") or name
            name += "_" if name in (each.name for each in self.target.parameters) else ""
            used = used - {name}  # Its steps go by that name too.
        is_taken = name in used or name in self._taken or keyword.iskeyword(name)
        return f"{name}_" if is_taken else name

    @property
    def has_conditions(self) -> bool:
        return bool(self.contract.requires or self._old.callees.has_any)

    greeting = None

    def settle_in(self) -> None:
        self._old.settle_in()

    def objection(self, texts: Texts, imports: dict[str, str]) -> tuple[Ruling | None]:
        """Asked in a process of its own, since building arguments and checking them may leave traces."""
        callees, scope = self._old.callees, self._old.scope(self._module, imports)
        with self._old.limited(_SECONDS_TO_ADMIT), callees.watching():
            try:
                with callees.lawfully():
                    arguments, _ = self.target.prepared(*eval(self.target.code(texts), scope))
            except (Exception, SystemExit) as unbuilt:
                return (Ruling(UNBUILT, repr(unbuilt)),)
            try:
                with callees.evaluating():
                    if not self.contract.is_well_typed(arguments):
                        return (Ruling(OUTSIDE, "the annotated types"),)
                    return (self.contract.objection(arguments),)
            except (Exception, Undecided) as problem:
                return (Ruling(UNDECIDED, repr(problem)),)
