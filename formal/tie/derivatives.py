"""Steps of `derivatives`."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from random import Random

from evidence.generators.language import World
from evidence.generators.rules.regexes import memberships
from evidence.generators.rules.strings import CONTRACT
from formal.tie.wire import REJECTED, Case, Step, listed
from kern.checker.rules import Context
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.terms import Term

_JOINS = {"re.++": "concat", "re.union": "union", "re.inter": "inter"}
_LEAVES = {"re.none": "none", "re.all": "complement none", "re.allchar": f"range 0 {MAX_CODE_POINT}"}
_RANDOM_STEPS = 8000


def _nested(join: str, parts: list[str]) -> str:
    return reduce(lambda rest, first: f"{join} {first} {rest}", reversed(parts))


def _regex(term: Term) -> str:
    """Read off the term, and not from the expression that kern makes of it."""
    if term.op == "str.to_re":
        letters = [f"range {ord(letter)} {ord(letter)}" for letter in term.args[0].params[0]]
        return _nested("concat", [*letters, "empty"])
    if term.op == "re.range":
        low, high = (arg.params[0] for arg in term.args)
        return f"range {ord(low)} {ord(high)}" if len(low) == len(high) == 1 else "none"
    parts = list(map(_regex, term.args))
    if term.op in _JOINS:
        return _nested(_JOINS[term.op], parts)
    forms = {
        "re.comp": "complement {0}",
        "re.*": "star {0}",
        "re.+": "concat {0} star {0}",
        "re.opt": "union {0} empty",
        "re.loop": "loop {0} {1} {2}",
    }
    return (forms | _LEAVES)[term.op].format(*parts, *term.params)


def _literals(literals: tuple[Term, ...]) -> str:
    return listed(f"{each.op != 'not':d} {_regex(each.atom.args[1])}" for each in literals)


def case(step: Step) -> Case:
    derived = step.derive()
    return Case(f"derivatives {_literals(step.terms)}", REJECTED if derived is None else _literals(derived))


def small_steps() -> Iterator[Step]:
    """Is one language within another? Each has at most one operator, and the alphabet's ends occur."""
    world = World(CONTRACT)
    context = Context(world.obligation)
    leaves = ["re.none", "re.allchar", '(str.to_re "")', '(str.to_re "ab")', '(re.range "\\u{0}" "a")']
    leaves += ['(re.range "b" "\\u{2FFFE}")', '(re.range "a" "\\u{2FFFF}")']
    unary = ["re.*", "re.+", "re.opt", "re.comp", "(_ re.loop 0 0)", "(_ re.loop 2 3)", "(_ re.loop 2 1)"]
    regexes = leaves + [f"({op} {leaf})" for op, leaf in product(unary, leaves)]
    regexes += [f"({op} {a} {b})" for op, a, b in product(_JOINS, leaves[2:], leaves[3:])]
    atoms = [world.term(f"(str.in_re A {regex})") for regex in regexes]
    for inner, outer in product(atoms, repeat=2):
        yield Step(context, "derivatives", (inner, -outer))


def random_steps(random: Random) -> Iterator[Step]:
    world = World(CONTRACT)
    context = Context(world.obligation)
    for _ in range(_RANDOM_STEPS):
        yield Step(context, "derivatives", world.all(memberships(random).terms))
