"""Datatypes. Injectivity and the distinctness of constructors follow from these by congruence."""

from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, Numbers, choice, rule
from kern.logic.sorts import DATATYPE
from kern.logic.terms import Term


@rule
def selector(context: Context, built: Term, *, numbers: Numbers) -> Clause:
    """The i-th selector of c, on c(t0, ..., tn), is ti."""
    require(built.op == "constructor", "this is not made by a constructor")
    place = choice(numbers, len(built.args))
    selected = context.terms.make("selector", (built,), (built.params[0], place))
    return (context.terms.equal(selected, built.args[place]),)


@rule
def tester(context: Context, test: Term) -> Clause:
    """is-c(d(...)) holds if c is d, and otherwise does not."""
    require(test.op == "tester" and test.args[0].op == "constructor", "this does not test a constructor term")
    return (test if test.params == test.args[0].params else -test,)


@rule
def constructor(context: Context, test: Term) -> Clause:
    """is-c(t)  entails  t = c(the selectors of c, on t)."""
    require(test.op == "tester", "this is not a tester")
    terms, (made_by,) = context.terms, test.params
    fields = tuple(terms.make("selector", test.args, (made_by, i)) for i in range(len(made_by.fields)))
    return (-test, terms.equal(test.args[0], terms.make("constructor", fields, test.params)))


@rule
def exhaustion(context: Context, term: Term) -> Clause:
    """Some constructor made t."""
    require(term.sort.kind == DATATYPE, "this is not of a datatype")
    return tuple(
        context.terms.make("tester", (term,), (c,)) for c in context.signature.constructors(term.sort)
    )


@rule
def acyclicity(context: Context, *cycle: Term, numbers: Numbers) -> Clause:
    """Constructor terms cannot each have the next as a field, the last having the first."""
    require(cycle and len(numbers) == len(cycle), "each term needs the position of a field")
    links = []
    for built, number, following in zip(cycle, numbers, cycle[1:] + cycle[:1], strict=True):
        require(built.op == "constructor", "this is not made by a constructor")
        links.append(-context.terms.equal(built.args[choice((number,), len(built.args))], following))
    return tuple(links)
