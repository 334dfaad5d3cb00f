"""Small programs through the translator and Z3, in this process, with CPython as the judge."""

from contextlib import suppress
from copy import deepcopy
from textwrap import dedent

from kern.il.conditions import obligation as obligation_of
from kern.inference.variants import variants
from kern.python.contracted import contracted
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.hints import Hint
from kern.python.modules import Module
from tests.support.oracle import decide_obligation


def translate(source, unrolling=None, hints=()):
    """The last function that has a contract."""
    module = Module(dedent(source).encode(), None)
    return Translation(module, contracted(module)[-1].node, unrolling, tuple(Hint(*each) for each in hints))


def judge(source, hints=()):
    """Gives "holds", "fault" (a model, which need not be a real call), "gap" or "unknown"."""
    translation = translate(source, hints=hints)
    for obligation, word in ((translation.correctness(), "fault"), (translation.completeness(), "gap")):
        if (answer := decide_obligation(obligation)) != "unsat":
            return word if answer == "sat" else answer
    return "holds"


def falls(termination, loop, variant):
    stalls = obligation_of(termination.f, [termination.stalls(loop, variant)])
    return decide_obligation(stalls) == "unsat"


def has_a_variant(termination, loop):
    """Its own, or one that kern would guess."""
    if falls(termination, loop, None):
        return True
    for each in variants(termination.whiles[loop].node):
        with suppress(Unsupported):
            if falls(termination, loop, each):
                return True
    return False


def refusal(source):
    try:
        translate(source)
    except Unsupported as problem:
        return "; ".join(map(str, [problem, *problem.others]))
    raise AssertionError("it is supported")


def agrees(source, is_exact=True, **arguments):
    """For these arguments, given as text, `f` can do what CPython does, and if `is_exact` nothing else.

    The arguments are pinned by `requires`, so the code is lowered for unknown ones.
    `repr` must write the result.
    """
    source, names = dedent(source), {}
    exec(compile(source, "program", "exec", dont_inherit=True), names)
    values = {name: eval(text, names) for name, text in arguments.items()}
    pins = [f"requires {name} == {text}" for name, text in arguments.items()]
    try:
        result = names["f"](**(after := deepcopy(values)))
    except Exception as problem:
        truth, denial = f"raises {type(problem).__name__} if True", "requires True"
    else:
        same = " and ".join(f"{name} == {each!r}" for name, each in {"result": result, **after}.items())
        truth, denial = f"ensures {same}", f"ensures not ({same})"

    def with_marker(*markers):
        lines = "".join(f"# @kern:{each}\n" for each in [*pins, *markers])
        return judge(f"\n{source}".replace("\ndef f(", f"\n{lines}def f("))

    assert with_marker(denial) in ("fault", "gap"), f"the translator rules out that {truth}"
    assert not is_exact or with_marker(truth) == "holds", f"the translator does not show that {truth}"
