"""Arrays."""

from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, rule
from kern.logic.terms import Term


@rule
def read_written(context: Context, store: Term) -> Clause:
    """store(a, i, v)[i] = v."""
    require(store.op == "store", "this is not a store")
    _, index, value = store.args
    return (context.terms.equal(context.terms.apply("select", store, index), value),)


@rule
def read_other(context: Context, store: Term, other: Term) -> Clause:
    """i != j  entails  store(a, i, v)[j] = a[j]."""
    require(store.op == "store", "this is not a store")
    terms = context.terms
    base, index, _ = store.args
    unchanged = terms.equal(terms.apply("select", store, other), terms.apply("select", base, other))
    return (terms.equal(index, other), unchanged)


@rule
def read_constant(context: Context, constant: Term, index: Term) -> Clause:
    """const(v)[i] = v."""
    require(constant.op == "const", "this is not a constant array")
    return (context.terms.equal(context.terms.apply("select", constant, index), constant.args[0]),)


@rule
def extensionality(context: Context, left: Term, right: Term) -> Clause:
    """forall i. a[i] = b[i]  entails  a = b."""
    require(left.sort.kind == "Array", "this is not an array")
    terms = context.terms
    index = terms.bound(0, left.sort.args[0])
    agree = terms.equal(terms.apply("select", left, index), terms.apply("select", right, index))
    return (-terms.forall([index.sort], agree), terms.equal(left, right))
