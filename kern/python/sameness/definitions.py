"""Sameness by normal form: two functions have matching flow graphs, and so has all that they reach.

Each pair of definitions is taken to be the same while the others are compared, so recursion needs no more.
"""

import ast
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from sys import stdlib_module_names
from typing import cast

from kern.il.bisimulation import Bisimulation, Mismatch
from kern.il.graphs import Symbol, Value, value
from kern.python.errors import Unsupported
from kern.python.modules import Module, bound_names
from kern.python.sameness import operations, references, scopes, signatures, statements, texts
from kern.python.sameness.builder import Plan
from kern.python.sameness.operations import ANY, UNSET, Outside
from kern.python.sameness.references import Definitions, Function, Meaning, Revision, Variable, is_global
from kern.python.sameness.signatures import Differs, name_of

Modules = tuple[Module, Module]
Classes = tuple[ast.ClassDef, ast.ClassDef]
# These call no method of a class but its special ones.
_PASSIVE = (
    *("builtins.", "abc.", "typing.", "enum.", "dataclasses.", "functools.total_ordering"),
    *("functools.cached_property", "functools.lru_cache", "functools.cache"),
)
_PROTOCOLS = ("keys", "read", "write", "flush", "close", "fileno", "send", "throw")  # Built-ins call these.


class _Unmatched(Differs):
    """Reading one of these groups of functions in place may yet show that their callers are the same."""

    def __init__(self, why: str, *options: Iterable[object]) -> None:
        super().__init__(why)
        self.options = [
            frozenset(e.node for e in each if isinstance(e, Function) and not e.is_inner) for each in options
        ]


class _ExceptionsAreRead(Exception):
    pass


def match(
    old: Revision, new: Revision, edited: Sequence[Modules], part: Callable[["Matching"], None]
) -> "Matching":
    """Compares a part of the revisions, and all that it reaches. Raises `Differs` or `Unsupported`."""
    plan, first = Plan(frozenset(), erases_texts=True), None
    while True:
        try:
            return Matching(old, new, edited, plan).run(part)
        except _ExceptionsAreRead:
            plan = plan._replace(erases_texts=False)
        except _Unmatched as problem:
            first = first or problem
            if not (more := next((each for each in problem.options if each - plan.inlined), None)):
                raise first from None
            plan = plan._replace(inlined=plan.inlined | more)


class Matching:
    def __init__(self, old: Revision, new: Revision, edited: Sequence[Modules], plan: Plan) -> None:
        """The classes in the `edited` modules may be those of arguments."""
        self._old, self._new, self._edited, self._plan = old, new, edited, plan
        self._pending: deque[Callable[[], None]] = deque()
        self._seen: set[Hashable] = set()
        self._modules: dict[Modules, None] = dict.fromkeys([(old.entry.module, new.entry.module), *edited])
        self._variables: dict[tuple[str, str], None] = {}  # Their old and new names.
        self._members: dict[str, list[Callable[[], None]]] = {}  # What is yet to compare, once one is named.
        self._named = set(_PROTOCOLS)
        self._names_any = self._has_erased = self._reads_exceptions = self._reads_descriptions = False
        self.outside: set[str] = set()  # The packages that the code uses, other than the standard library's.

    def run(self, part: Callable[["Matching"], None]) -> "Matching":
        part(self)
        while self._pending:
            self._pending.popleft()()
            if self._has_erased and self._reads_exceptions:
                raise _ExceptionsAreRead
            if not self._pending:
                self._follow_state()
        return self

    def _later(self, compare: Callable[..., None], *args: Hashable) -> None:
        if (compare, args) not in self._seen:
            self._seen.add((compare, args))
            self._pending.append(partial(compare, *args))

    def entries(self) -> None:
        old, new = self._old.entry, self._new.entry
        self._later(self._functions, old, new, True)
        first, second = (
            Variable(e.module, e.owner.name, e.owner)
            if e.owner
            else references.meaning_of(e.module, name_of(e), e.node)
            for e in (old, new)
        )
        if isinstance(first, Variable) or isinstance(
            second, Variable
        ):  # The import may wrap it, or change it.
            self._pair(first, second)
        if not signatures.has_built_in_types(old):
            self._later(self._objects)

    def signatures(self) -> None:
        """Only what the two entries do before their bodies run."""
        self._later(self._headings, self._old.entry, self._new.entry, True)

    def constructors(self, pairs: Iterable[tuple[Function, Function]]) -> None:
        for each in pairs:
            self._later(self._functions, *each, False)

    def _objects(self) -> None:
        """Any class that is at hand may be that of an argument, or of what a global holds."""
        for old, new in [(self._old.entry.module, self._new.entry.module), *self._edited]:
            for name in sorted({*bound_names(old.tree.body)} & {*bound_names(new.tree.body)}):
                found = [references.meaning_of(each, name, each.tree) for each in (old, new)]
                if _is_class(found[0]):
                    self._pair(found[0], found[1], is_used=False)

    def _pair(self, old: Meaning, new: Meaning, is_used: bool = True) -> None:
        if isinstance(old, Function) and isinstance(new, Function):
            self._later(self._functions, old, new, False)
            return
        use = self._old.entry.node
        if self._old.value_of(old, use, {}) is not self._new.value_of(new, use, {}):
            name = name_of(old) if isinstance(old, Function) else getattr(old, "name", old)
            raise Differs(f"`{name}` stands for something else now")
        first, second = cast(Variable, old), cast(Variable, new)
        self._modules[first.module, second.module] = None
        if isinstance(first.node, ast.ClassDef) and isinstance(second.node, ast.ClassDef):
            self._later(self._classes, first.module, second.module, first.node, second.node)
            if is_used and first.node is not self._old.entry.owner:  # A library may be handed an instance.
                self._name(bound_names([*first.node.body, *second.node.body]))
        else:
            self._later(self._objects)
        if is_used:
            self._variables[first.name, second.name] = None
            self._later(self._bindings, first, second)

    def _pair_all(self, old: Definitions, new: Definitions) -> None:
        """One that only one side uses has matched nothing, so it is in code that never runs."""
        for key in old:
            if key in new:
                self._pair(old[key], new[key])

    def _note(self, node: ast.AST) -> None:
        reading = texts.read(node)
        self._reads_exceptions |= reading.reads_exceptions
        self._reads_descriptions |= reading.reads_descriptions
        self._names_any |= reading.reaches_any_member
        self._name(list(self._members) if self._names_any else sorted(reading.members - self._named - {""}))

    def _note_function(self, function: Function) -> None:
        self._note(function.node)
        if function.owner:
            texts.require_plain_names(function.node, function.owner)
            self._name(bound_names(function.owner.body) if texts.hands_on_self(function.node) else ())

    def _name(self, members: Iterable[str]) -> None:
        for name in members:
            self._named.add(name)
            self._pending += self._members.pop(name, ())

    def _note_outside(self, found: Iterable[object]) -> None:
        names = (each.op.name for each in found if isinstance(each, Value) and isinstance(each.op, Outside))
        self.outside |= {each.partition(".")[0] for each in names} - stdlib_module_names

    def _is_same_text(
        self,
        modules: Modules,
        old: Sequence[ast.AST],
        new: Sequence[ast.AST],
        local: Iterable[str] = (),
        renamed: tuple[str, str] | None = None,
    ) -> bool:
        """And if so, its globals are compared in turn."""
        if texts.spelling(list(old), renamed) != texts.spelling(list(new)):
            return False
        used: tuple[Definitions, Definitions] = {}, {}
        first = texts.globals_in(self._old, modules[0], old, {*local}, used[0])
        second = texts.globals_in(self._new, modules[1], new, {*local}, used[1])
        if first != second or (local and any(each.node in self._plan.inlined for each in used[0].values())):
            return False
        for each in old:
            self._note(each)
        self._note_outside(first)
        self._pair_all(*used)
        return True

    def _texts(self, modules: Modules, old: Sequence[ast.AST], new: Sequence[ast.AST], what: str) -> None:
        if not self._is_same_text(modules, old, new):
            raise Differs(f"{what} has changed")

    def _headings(self, old: Function, new: Function, is_entry: bool) -> None:
        modules, name = (old.module, new.module), f"`{name_of(new)}`"
        try:
            defaults = signatures.defaults_to_compare(old, new, is_entry)
        except Differs as problem:
            raise _Unmatched(str(problem), [old, new]) from None
        if signatures.has_annotations_read(old):
            self._texts(
                modules, scopes.annotated(old.node), scopes.annotated(new.node), f"an annotation of {name}"
            )
        if old.is_inner:  # The function around it works out the rest.
            return
        for first, second in defaults:
            self._texts(modules, [first], [second], f"a default of {name}")
        decorators = [getattr(each.node, "decorator_list", []) for each in (old, new)]
        # `@name.setter` names the member, and no global.
        plain = [[e for e in each if not signatures.is_accessor(e)] for each in decorators]
        if texts.spelling(decorators[0]) != texts.spelling(decorators[1]):
            raise Differs(f"a decorator of {name} has changed")
        self._texts(modules, plain[0], plain[1], f"a decorator of {name}")
        for each in (*defaults, *zip(*plain, strict=True)) if old.owner else ():
            self._name(texts.words(each[0]))  # They are worked out in the class.

    def _functions(self, old: Function, new: Function, is_entry: bool) -> None:
        self._modules[old.module, new.module] = None
        self._headings(old, new, is_entry)
        for each in (old, new):
            self._note_function(each)
        if not signatures.has_built_in_types(self._old.entry):
            self._annotated(old, new)
        bodies = scopes.body_of(old.node), scopes.body_of(new.node)
        own = {"", *scopes.inner_names(old.node), *dict(old.captured)}
        names = [[e.arg for e in scopes.all_parameters(each.node)] for each in (old, new)]
        is_alike = names[0] == names[1] and old.captured == new.captured
        is_alike &= getattr(old.owner, "name", "") == getattr(new.owner, "name", "")
        if not (is_alike and self._is_same_text((old.module, new.module), bodies[0], bodies[1], own)):
            self._graphs(old, new, is_entry)

    def _annotated(self, old: Function, new: Function) -> None:
        """An argument may be of any class that an annotation names."""
        for node in signatures.named_types(old):
            first, second = (references.resolved(each.module, node, is_global) for each in (old, new))
            if first and second and _is_class(first) and _is_class(second):
                self._pair(first, second, is_used=False)

    def _graphs(self, old: Function, new: Function, is_entry: bool) -> None:
        given = signatures.inputs(old, new, is_entry)
        for function, inputs in zip((old, new), given, strict=True):
            for place, (name, is_cell) in enumerate(function.captured, len(inputs)):
                inputs[name] = value(Symbol(place), ANY if is_cell else ANY | UNSET)
        sides = zip((self._old, self._new), (old, new), given, strict=True)
        first, second = (statements.graph_of(r, f, i, self._plan, is_entry) for r, f, i in sides)
        for each in (old, new, *first.read_in_place, *second.read_in_place):
            self._note_function(each)
            if texts.read(each.node).is_introspective:
                raise Differs(f"`{name_of(each)}` may depend on its variables' names or lifetimes")
        try:
            Bisimulation(first.graph, second.graph, operations.meaning, ANY)
        except Mismatch as problem:
            before, after = problem.lines
            why = f"line {before} of the old `{name_of(old)}` does not match line {after} of the new"
            one_sided = first.used.keys() ^ second.used.keys()
            helpers = [each for key, each in (first.used | second.used).items() if key in one_sided]
            raise _Unmatched(why, helpers, [] if is_entry else [old, new]) from None
        self._has_erased |= self._plan.erases_texts
        self._note_outside(arg for each in first.graph.code for arg in getattr(each, "args", ()))
        self._pair_all(first.used, second.used)

    def _classes(self, old_module: Module, new_module: Module, old: ast.ClassDef, new: ast.ClassDef) -> None:
        """A member is compared once some code names it, unless Python or a library may use it unasked."""
        modules, what = (old_module, new_module), f"the class `{new.name}`"
        headings = [[*each.bases, *each.keywords, *each.decorator_list] for each in (old, new)]
        self._texts(modules, headings[0], headings[1], what)
        is_open = not _is_passive(old_module, old)
        members: tuple[dict[str, list[ast.stmt]], ...] = {}, {}
        for node, found in zip((old, new), members, strict=True):
            for each in scopes.without_docstring(node.body):
                is_data = isinstance(each, ast.Assign | ast.AnnAssign) and not headings[0]
                names = bound_names([each]) if is_data or isinstance(each, references.FunctionNode) else []
                if not isinstance(each, ast.Pass):
                    found.setdefault(names[0] if len(names) == 1 else "", []).append(each)
        for name in members[0] | members[1]:
            pair = [each.get(name, []) for each in members]
            compare = partial(
                self._statements,
                modules,
                pair[0],
                pair[1],
                (old, new),
                f"`{name}` of {what}" if name else what,
            )
            if self._is_read_in_place(modules, (old, new), name) and not is_open:
                self._members.setdefault("", []).append(compare)  # For code that may use any member.
                continue
            is_special = not name or name[0] == name[-1] == "_"
            is_hooked = any(not _is_passive(m, e) for m, own in zip(modules, pair, strict=True) for e in own)
            spellings = name, f"_{old.name.lstrip('_')}{name}"
            if is_open or is_special or is_hooked or self._names_any or self._named.intersection(spellings):
                self._pending.append(compare)
            else:
                for spelling in spellings:
                    self._members.setdefault(spelling, []).append(compare)

    def _is_read_in_place(self, modules: Modules, classes: Classes, name: str) -> bool:
        sides = zip((self._old, self._new), modules, classes, strict=True)
        return not self._names_any and any(
            each.own_method(module, node, name) for each, module, node in sides
        )

    def _statements(
        self, modules: Modules, old: list[ast.stmt], new: list[ast.stmt], owners: Classes | None, what: str
    ) -> None:
        """At the top of a module, or in a class."""
        if [type(each) for each in old] != [type(each) for each in new]:
            raise Differs(f"{what} has changed")
        old_owner, new_owner = owners or (None, None)
        for first, second in zip(old, new, strict=True):
            if getattr(first, "name", "") != getattr(second, "name", ""):
                raise Differs(f"{what} has changed")
            if isinstance(first, ast.FunctionDef | ast.AsyncFunctionDef):
                other = Function(modules[1], cast(ast.FunctionDef, second), new_owner)
                self._later(self._functions, Function(modules[0], first, old_owner), other, False)
            elif isinstance(first, ast.ClassDef):
                self._later(self._classes, *modules, first, second)
            elif owners:
                self._texts(modules, [first], [second], what)
                self._name(texts.words(first))
            elif not self._is_same_text(modules, [first], [second], (), self._old.renamed):
                raise Differs(f"{what} has changed")

    def _bindings(self, old: Variable, new: Variable) -> None:
        """Where else than from a statement about it a global could get its value."""
        modules = old.module, new.module
        if old.node and new.node:
            return
        if old.module.may_be_unread(old.name) or new.module.may_be_unread(new.name):
            raise Unsupported(self._new.entry.node, f"`{new.name}`, whose definition is not sure")
        stars = [_star_imports(each) for each in modules]
        if len(stars[0]) != len(stars[1]):
            raise Differs(f"`{new.name}` may come from an `import *` that has changed")
        for first, second in zip(*stars, strict=True):
            if isinstance(first, Module) and isinstance(second, Module):
                for name in (old.name, "__all__"):
                    self._pair(Variable(first, name, None), Variable(second, name, None))
            elif first != second:
                raise Differs(f"`{new.name}` may come from an `import *` that has changed")
        if any(each.defines("__getattr__") for each in modules):
            self._pair(Variable(old.module, "__getattr__", None), Variable(new.module, "__getattr__", None))

    def _follow_state(self) -> None:
        for modules in self._modules:
            self._later(self._settings, modules)
            if self._reads_descriptions and texts.descriptions(modules[0]) != texts.descriptions(modules[1]):
                raise Differs("the code may read a docstring or an annotation, and one has changed")
            for names in self._variables:
                self._later(self._state, modules, names)

    def _settings(self, modules: Modules) -> None:
        old, new = map(texts.settings, modules)
        self._texts(modules, old, new, "what the import does to a library")

    def _state(self, modules: Modules, names: tuple[str, str]) -> None:
        """The import of these modules does the same to the global of this name, wherever that is."""
        old, new = map(texts.statements_about, modules, names)
        about = [[_about(each, name) for each in side] for side, name in zip((old, new), names, strict=True)]
        self._statements(modules, about[0], about[1], None, f"what the import does with `{names[1]}`")


def _about(statement: ast.stmt, name: str) -> ast.stmt:
    """Without an annotation, or the other names of an import."""
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return ast.copy_location(ast.Assign([statement.target], statement.value, None), statement)
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return statement
    fields = dict(ast.iter_fields(statement))
    fields["names"] = [each for each in statement.names if bound_names([each]) == [name]]
    return ast.copy_location(type(statement)(**fields), statement)


def _star_imports(module: Module) -> list[object]:
    statements = (each for each in ast.walk(module.tree) if isinstance(each, ast.ImportFrom))
    return [module.imported(each, each.names[0], each) for each in statements if each.names[0].name == "*"]


def _is_class(found: Meaning | None) -> bool:
    return isinstance(found, Variable) and isinstance(found.node, ast.ClassDef)


def _is_passive(module: Module, node: ast.AST) -> bool:
    """Whether no base, metaclass or decorator of a definition could call its parts by their names."""
    heading = [
        *getattr(node, "bases", ()),
        *getattr(node, "keywords", ()),
        *getattr(node, "decorator_list", ()),
    ]
    for each in heading:
        while isinstance(each, ast.Call | ast.Subscript | ast.keyword):
            each = each.func if isinstance(each, ast.Call) else each.value
        match references.resolved(module, each, is_global):
            case str(name) if name.startswith(_PASSIVE):
                pass
            case Variable(home, _, ast.ClassDef() as base) if each in getattr(node, "bases", ()):
                if not _is_passive(home, base):
                    return False
            case _ if not signatures.is_accessor(each):
                return False
    return True
