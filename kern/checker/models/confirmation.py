"""The one place that decides what counts as a counterexample."""

from dataclasses import replace

from kern.checker.kernel import check_proof
from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected, require
from kern.checker.termination import termination
from kern.logic.errors import IllFormed
from kern.logic.obligation import Model, Obligation, Table, conjuncts
from kern.logic.sorts import DECLARED, Sort
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder, subterms

_MAX_ELEMENTS = 1_000_000
# Operators whose value a model may have to choose. A chosen value cannot depend on them in turn.
_PARTIAL = {"/", "div", "mod", "selector", "seq.nth"}
_PARTIAL |= {"fp.min", "fp.max", "fp.to_ubv", "fp.to_sbv", "fp.to_real", "fp.to_ieee_bv"}


class FalseUnderModel(Rejected):
    def __init__(self, assertion: Term) -> None:
        super().__init__("an assertion is false under the model")
        self.assertion = assertion


def confirm(obligation: Obligation, model: Model, proof: object = None) -> Evaluator:
    """Returns only if the assertions hold in the model. `proof` refutes the `remainder`, if there is one."""
    try:
        validate(obligation, model)
        evaluator = Evaluator(obligation.terms, obligation.signature, model)
        rest, reason = remainder(obligation, model, evaluator)
    except (IllFormed, Undetermined) as problem:
        raise Rejected(f"the model is malformed: {problem}") from None
    if rest is not None:
        require(proof is not None, f"{reason}, and no proof was found that it holds in the model")
        check_proof(rest, proof)
    return evaluator


def validate(obligation: Obligation, model: Model) -> None:
    """Every meaning has its symbol's sort, and stands on no other symbol."""
    terms = obligation.terms
    require(
        all(s.kind == DECLARED and 1 <= n <= _MAX_ELEMENTS for s, n in model.sizes.items()), "a size is wrong"
    )
    values, bodies = [], []
    for function, (rows, otherwise) in model.functions.items():
        require(function not in obligation.signature.definitions, f"{function.name} has a definition already")
        for args, value in rows:
            require(
                terms.call(function, *args).sort is value.sort, f"a value of {function.name} has another sort"
            )
            values += [*args, value]
        call = terms.call(function, *terms.variables(function.domain))
        require(
            not terms.forall(function.domain, terms.equal(call, otherwise)).loose, "a variable is unbound"
        )
        bodies.append(otherwise)
    for function, element in model.arrays.items():
        is_free = function not in model.functions and function not in obligation.signature.definitions
        require(is_free and function.range.kind == "Array", f"{function.name} is not an array to be chosen")
        require(not _elements(terms, function, element).loose, "a variable is unbound")
        bodies.append(element)
    for symbol, value in (*model.witnesses.items(), *model.choices):
        require(symbol.sort is value.sort and not value.loose, "a value has another sort than its symbol")
        values += [*symbol.args, value]
    require(
        not any(term.loose or term.op in _PARTIAL for term in subterms(*values)), "a value is not a constant"
    )
    for term in subterms(*values, *bodies):
        require(
            term.op not in ("function", "witness", "free", "forall"), "a meaning depends on another symbol"
        )
        require(term.op != "element" or term.params[0] < model.sizes.get(term.sort, 1), "no such element")


def remainder(obligation: Obligation, model: Model, evaluator: Evaluator) -> tuple[Obligation | None, str]:
    """What evaluation leaves open, and why: an obligation with no model if all of that holds too."""
    terms, signature = obligation.terms, obligation.signature
    # A definition that never ends may have no model at all, whether or not the assertions use it.
    require(model.measures.keys() >= signature.definitions.keys(), "a recursive definition may not terminate")
    groups = dict.fromkeys(group for _, group in signature.definitions.values())
    undecided = [termination(terms, signature, {f: model.measures[f] for f in group}) for group in groups]
    reason = "a recursive definition must terminate"
    for assertion in obligation.assertions:
        for part in conjuncts(terms, assertion):
            try:
                if not evaluator.value(part):
                    raise FalseUnderModel(assertion)
            except Undetermined as gap:
                undecided.append(part)
                reason = str(gap)
    return (
        _with_model(obligation, model, evaluator, -terms.all_of(undecided)) if undecided else None
    ), reason


def _with_model(obligation: Obligation, model: Model, evaluator: Evaluator, formula: Term) -> Obligation:
    terms, domains, definitions = obligation.terms, evaluator.domains, obligation.signature.definitions
    done: dict[Term, Term] = {}
    for term in subterms(formula, *(body for body, _ in definitions.values())):
        args = tuple(done[arg] for arg in term.args)
        if term.op == "witness":
            require(not args, "a witness has arguments")
            done[term] = model.witnesses.get(term) or domains.default(term.sort)
        elif (
            term.op == "function" and term.params[0] not in definitions and term.params[0] not in model.arrays
        ):
            table = model.functions.get(term.params[0], Table([], domains.default(term.sort)))
            done[term] = table.at(terms, args)
        else:
            done[term] = terms.rebuild(term, args)
    arrays = [_elements(terms, function, element) for function, element in model.arrays.items()]
    used = [
        s
        for term in (*done.values(), *subterms(*arrays))
        for s in (term.params if term.op == "forall" else [term.sort])
    ]
    declared = [sort for sort in postorder(used, domains.components) if sort.kind == DECLARED]
    universes = [axiom for sort in declared for axiom in _universe(obligation, sort, domains.size(sort))]
    closed = {function: each._replace(body=done[each.body]) for function, each in definitions.items()}
    return Obligation(
        terms, replace(obligation.signature, definitions=closed), (*universes, *arrays, done[formula])
    )


def _elements(terms: Terms, array: Function, element: Term) -> Term:
    """Some array has exactly these elements, so assuming it of a constant assumes nothing more."""
    index = terms.bound(0, array.range.args[0])
    return terms.forall([index.sort], terms.equal(terms.apply("select", terms.call(array), index), element))


def _universe(obligation: Obligation, sort: Sort, size: int) -> list[Term]:
    terms = obligation.terms
    elements = tuple(terms.make("element", (), (number, sort)) for number in range(size))
    complete = terms.forall([sort], terms.any_of([terms.equal(terms.bound(0, sort), e) for e in elements]))
    return [complete, terms.make("distinct", elements)] if size > 1 else [complete]
