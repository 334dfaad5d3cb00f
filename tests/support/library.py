"""Runs a line three ways: on the real library, on the models as Python, and through the translator."""

import ast
import datetime
import decimal
import math
import sys
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from fractions import Fraction
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from traceback import walk_tb
from unittest.mock import patch

from kern.python import models
from kern.python.errors import Unsupported
from kern.python.library import model
from kern.python.models import dates, decimals, floats, primitives, ranges
from tests.support.lowering import translate
from tests.support.oracle import decide_obligation

MODELS = {
    each.stem: import_module(f"{models.__name__}.{each.stem}")
    for each in sorted(Path(models.__file__).parent.glob("[a-z]*.py"))
}
MODULES = {
    "math": "maths",
    "calendar": "calendars",
    "bisect": "bisection",
    "decimal": "decimals",
    "datetime": "dates",
}
METHODS = {
    str: "strings",
    list: "lists",
    tuple: "lists",
    dict: "dicts",
    set: "sets",
    frozenset: "sets",
    int: "integers",
    bool: "integers",
}
IMPORTS = f"import {', '.join(MODULES)}\nfrom datetime import date, timedelta\nfrom decimal import Decimal\n"
_CONTAINERS = (list, tuple, set, frozenset)


@cache
def as_statements(line):
    """An expression's value goes to `found`."""
    try:
        ast.parse(line, mode="eval")
    except SyntaxError:
        return line
    return f"found = {line}"


@cache
def _names(prelude):
    exec(compile(IMPORTS + prelude, "prelude", "exec", dont_inherit=True), names := {"__name__": "builtins"})
    return names


def _is_unread(frame):
    """Lowering does not see what an opaque function raises, or a division of reals."""
    module, name = frame.f_globals.get("__name__", ""), frame.f_code.co_name
    is_opaque = module.startswith(models.__name__) and name in _opaque_in(module.rpartition(".")[2])
    return is_opaque or (module == "fractions" and isinstance(sys.exception(), ZeroDivisionError))


@cache
def _opaque_in(file):
    return {e.name for e in model(file).tree.body if isinstance(e, ast.FunctionDef) and e.decorator_list}


def _run(code, names, arguments):
    """The result or the exception's class, then the arguments as it left them."""
    names = {**names, **arguments, "found": None}
    try:
        exec(code, names)
    except primitives.TooLarge:
        raise
    except Exception as problem:
        primitives.known(not any(_is_unread(frame) for frame, _ in walk_tb(problem.__traceback__)))
        names["found"] = type(problem)
    return {name: names[name] for name in ("found", *arguments)}


def in_cpython(line, arguments, prelude=""):
    return _run(as_statements(line), _names(prelude), {name: deepcopy(e) for name, e in arguments.items()})


def _to_model(value):
    match value:
        case float():
            exact = Fraction(value if math.isfinite(value) else 0)
            return floats.Float(exact, math.copysign(1, value) < 0, math.isinf(value), math.isnan(value))
        case decimal.Decimal():
            return decimals.Decimal(Fraction(value), value.as_tuple().exponent, True)
        case datetime.date():
            return dates.date(value.toordinal())
        case datetime.timedelta():
            return dates.timedelta(value.days, value.seconds * 10**6 + value.microseconds)
        case dict():
            return {key: _to_model(each) for key, each in value.items()}
    return type(value)(map(_to_model, value)) if isinstance(value, _CONTAINERS) else value


def _plain(value):
    """Equal for values that nothing supported tells apart. It checks what a model's fields promise."""
    match value:
        case float() | decimal.Decimal() | datetime.date() | datetime.timedelta():
            return _plain(_to_model(value))
        case floats.Float():
            value._assume_valid()
            return "nan" if value._is_nan else (float, value._value, value._is_negative, value._is_infinite)
        case decimals.Decimal():
            assert (value._value / Fraction(10) ** value._grain).denominator == 1
            return decimal.Decimal, value._value
        case dates.date() | dates.timedelta():
            value._assume_valid()
            return vars(value)
        case range():
            return range, value.start, value.stop, value.step
        case ranges.range():
            value._assume_valid()
            return range, value.start, value.stop, value.step
        case dict():
            return dict, [(key, _plain(each)) for key, each in value.items()]
        case list() | tuple():
            return type(value), list(map(_plain, value))
    return type(value), value


def _method(owner, name):
    file = METHODS.get(type(owner))
    return partial(getattr(MODELS[file], name), owner) if file else getattr(owner, name)


class _ToModels(ast.NodeTransformer):
    def visit_Call(self, node):
        if isinstance((node := self.generic_visit(node)).func, ast.Attribute):
            node.func = ast.Call(
                ast.Name("_method", ast.Load()), [node.func.value, ast.Constant(node.func.attr)], []
            )
        return node

    def visit_Constant(self, node):
        return ast.Call(ast.Name("_to_model", ast.Load()), [node], [])


@cache
def _on_models(line):
    return compile(ast.fix_missing_locations(_ToModels().visit(ast.parse(as_statements(line)))), line, "exec")


def _builder(kind, **members):
    return type(
        kind.__name__, (), {"__new__": lambda _, *given, **named: kind._build(*given, **named), **members}
    )


_MODEL_NAMES = {
    **MODELS,
    **{name: MODELS[file] for name, file in MODULES.items()},
    **{name: getattr(MODELS["functions"], name) for name in MODELS["functions"].__all__},
    "Decimal": decimals.Decimal._build,
    "date": _builder(
        dates.date, fromordinal=dates.date.fromordinal, min=dates.date._min(), max=dates.date._max()
    ),
    "timedelta": dates.timedelta._build,
    "range": ranges.range._build,
    "float": MODELS["float_text"].to_float,
    "int": MODELS["integers"].to_int,
    "_method": _method,
    "_to_model": _to_model,
}


@contextmanager
def running_models(is_symbolic):
    """Lowering takes `float` for `Float`. If `is_symbolic`, the models act as they do on unknown values."""
    changes = {"as_float": lambda number, convert=floats.as_float: convert(_to_model(number))}
    if is_symbolic:
        changes |= {"is_short": lambda _: False, "is_constant": lambda _: False}
    with ExitStack() as stack:
        stack.enter_context(patch.object(MODELS["functions"], "float", floats.Float, create=True))
        for module in MODELS.values():
            for name in changes.keys() & vars(module).keys():
                stack.enter_context(patch.object(module, name, changes[name]))
        yield


def model_agrees(line, model_line, arguments):
    """Whether the model gave an answer, which must be CPython's."""
    try:
        found = _run(
            _on_models(model_line), _MODEL_NAMES, {name: _to_model(e) for name, e in arguments.items()}
        )
    except (primitives.Unmodelled, primitives.TooLarge):
        return False
    except primitives.Disproved as problem:
        raise AssertionError(
            f"a false `known`, or an exception that lowering does not see, in {line} with {arguments}"
        ) from problem
    expected = in_cpython(line, arguments)
    assert _plain(found) == _plain(expected), f"{line} with {arguments}"
    return True


def literal(value):
    match value:
        case float() if not math.isfinite(value):
            return {"nan": "math.nan", "inf": "math.inf", "-inf": "-math.inf"}[repr(value)]
        case int() if abs(value) > 2**64:
            return hex(value)
        case dict():
            return "{" + ", ".join(f"{key!r}: {literal(each)}" for key, each in value.items()) + "}"
        case list() | tuple() if type(value) in _CONTAINERS:
            inside = "".join(f"{literal(each)}, " for each in value)
            return f"[{inside}]" if isinstance(value, list) else f"({inside})"
        case set() | frozenset():
            return f"{type(value).__name__}({literal(list(value))})"
    if isinstance(value, type):
        return value.__name__ if value.__module__ == "builtins" else f"{value.__module__}.{value.__name__}"
    return f"{type(value).__name__}.{value.name}" if hasattr(value, "_value_") else ascii(value)


def _is_like(name, value):
    """A condition that it has this type and value."""
    if value is None:
        return f"{name} is None"
    same = f"{name} == {literal(value)}"
    if type(value) in (list, tuple):
        parts = [_is_like(f"{name}[{place}]", each) for place, each in enumerate(value)]
        same = " and ".join([f"len({name}) == {len(value)}", *parts])
    elif isinstance(value, float) and math.isnan(value):
        same = f"{name} != {name}"
    return f"type({name}) is {type(value).__name__} and {same}"


def lowered(line, arguments, annotations=None, prelude=""):
    """Gives "exact", "sound" if the translator allows more than CPython does, or "refused".

    It must not allow less. The arguments are constants, or with `annotations` unknown but for a `requires`.
    """
    after = in_cpython(line, arguments, prelude)
    raised = after.pop("found") if isinstance(after["found"], type) else None
    is_same = " and ".join(_is_like(name, each) for name, each in after.items()) or "True"
    pins = [f"# @kern:requires {_is_like(name, arguments[name])}" for name in annotations or ()]
    body = [f"{name} = {literal(each)}" for name, each in arguments.items() if not annotations]
    body += ["found = None", "try:", *(f"    {each}" for each in as_statements(line).split("\n"))]
    body += [
        "except Exception as problem:",
        f"    return {raised is not None and f'type(problem) is {literal(raised)} and {is_same}'}",
    ]
    body += [f"return {raised is None and is_same}"]
    parameters = ", ".join(f"{name}: {each}" for name, each in (annotations or {}).items())

    def holds(claim):
        lines = [
            *pins,
            f"# @kern:ensures {claim}",
            f"def f({parameters}) -> bool:",
            *(f"    {e}" for e in body),
        ]
        return (
            decide_obligation(translate(IMPORTS + prelude + "\n" + "\n".join(lines)).correctness()) == "unsat"
        )

    try:
        assert not holds("not result"), (
            f"the translator rules out what CPython does for {line} with {arguments}"
        )
    except Unsupported:
        return "refused"
    return "exact" if holds("result") else "sound"
