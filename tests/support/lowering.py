"""Small programs through the translator and Z3, in this process, with CPython as the judge."""

from copy import deepcopy
from textwrap import dedent

from kern.python.contracted import contracted
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.modules import Module
from tests.support.oracle import decide_obligation


def translate(source, unrolling=None):
    """The last function that has a contract."""
    module = Module(dedent(source).encode(), None)
    return Translation(module, contracted(module)[-1].node, unrolling)


def judge(source):
    """Gives "holds", "fault" (a model, which need not be a real call), "gap" or "unknown"."""
    translation = translate(source)
    for obligation, word in ((translation.correctness(), "fault"), (translation.completeness(), "gap")):
        if (answer := decide_obligation(obligation)) != "unsat":
            return word if answer == "sat" else answer
    return "holds"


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
