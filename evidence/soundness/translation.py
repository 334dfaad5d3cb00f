"""Clauses as standard SMT-LIB text, for Z3 to judge.

It only reads the fields of terms. It builds none, and uses neither kern's substitution, its
definitions of operators nor its printer, so a mistake in those is not made here again.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from kern.logic.terms import Term
from kern.logic.walk import subterms

Clause = Sequence[Term]
_LONG = 120


class Translation:
    def __init__(self) -> None:
        self._commands: dict[str, None] = {}  # Declarations and axioms, each before its first use.
        self._templates: dict[Term, int] = {}
        self._names: dict[Term, str] = {}

    def denial(self, clause: Clause, premises: Iterable[Clause] = ()) -> str:
        """Commands that are unsat just if `clause` follows from all instances of the premises."""
        assertions = [f"(not {self._text(literal)})" for literal in clause]
        for premise in premises:
            free = [term for term in subterms(*premise) if term.op == "free"]
            body = f"(or false {' '.join(map(self._text, premise))})"
            assertions.append(_for_all(_binders(free), body))
        return "\n".join([*self._commands, *(f"(assert {each})" for each in assertions)])

    def _text(self, term: Term, bound: Sequence[str] = ()) -> str:
        """A long term gets a name, since a circuit written out in full doubles with each gate."""
        if term.loose:
            return self._written(term, bound)
        if term not in self._names:
            text = self._written(term, bound)
            if len(text) > _LONG:
                free = [each for each in subterms(term) if each.op == "free"]
                name = f"t!{len(self._names)}"
                self._commands[f"(define-fun {name} ({' '.join(_binders(free))}) {term.sort} {text})"] = None
                text = _applied(name, list(map(_variable, free)))
            self._names[term] = text
        return self._names[term]

    def _written(self, term: Term, bound: Sequence[str]) -> str:
        if term.op == "bound":
            return bound[-1 - term.params[0]]
        if term.op == "forall":
            names = [f"b!{len(bound) + place}" for place in range(len(term.params))]
            variables = [f"({name} {sort})" for name, sort in zip(names, term.params, strict=True)]
            return _for_all(variables, self._text(term.args[0], [*bound, *names]))
        args = [self._text(arg, bound) for arg in term.args]
        if term.op == "bit":
            return f"(= ((_ extract {term.params[0]} {term.params[0]}) {args[0]}) #b1)"
        if term.op == "str.code_at":
            return f"(str.to_code (str.at {' '.join(args)}))"
        if term.op == "str.count":
            word, letter = args
            rest = f"(seq.replace_all {word} {letter} (as seq.empty {term.args[0].sort}))"
            return f"(ite (= (seq.len {letter}) 1) (- (seq.len {word}) (seq.len {rest})) 0)"
        return _applied(self._head(term), args)

    def _head(self, term: Term) -> str:
        params = term.params
        match term.op:
            case "function":
                return params[0].name
            case "constructor":
                return f"(as {params[0].name} {term.sort})"
            case "selector":
                return params[0].selectors[params[1]]
            case "tester":
                return f"(_ is ({params[0].name} ({' '.join(map(str, params[0].fields))}) {params[0].sort}))"
            case "const" | "seq.empty":
                return f"(as {term.op} {term.sort})"
            case "int":
                return f"(- {-params[0]})" if params[0] < 0 else str(params[0])
            case "real":
                value = Fraction(params[0])
                size = f"{abs(value.numerator)}.0"
                size = size if value.denominator == 1 else f"(/ {size} {value.denominator}.0)"
                return f"(- {size})" if value < 0 else size
            case "bv":
                return f"(_ bv{params[0]} {params[1]})"
            case "string":
                return '"' + "".join(f"\\u{{{ord(character):x}}}" for character in params[0]) + '"'
            case op if op.startswith("str.") and term.args[0].sort.kind == "Seq":
                return "seq.extract" if op == "str.substr" else f"seq{op[3:]}"
            case "free":
                self._commands[f"(declare-const {_variable(term)} {term.sort})"] = None
                return _variable(term)
            case "element":  # A proof may assume nothing of these, not even that they differ.
                name = f"|element {params[0]} {term.sort}|"
                self._commands[f"(declare-const {name} {term.sort})"] = None
                return name
            case "witness":
                return self._witnesses(term)[params[1]]
        name = "to_fp" if term.op == "fp.from_bits" else term.op
        return f"(_ {name} {' '.join(map(str, params))})" if params else name

    def _witnesses(self, term: Term) -> list[str]:
        """Skolem functions for all the variables of the term's quantifier, with their axiom."""
        template, domain = term.params[0], " ".join(str(arg.sort) for arg in term.args)
        number = self._templates.setdefault(template, len(self._templates))
        names = [f"|witness {number} {place} {domain}|" for place in range(len(template.params))]
        for name, sort in zip(names, template.params, strict=True):
            self._commands[f"(declare-fun {name} ({domain}) {sort})"] = None
        outer = [f"b!{place}" for place in range(len(term.args))]
        instance = self._text(template.args[0], [*outer, *(_applied(name, outer) for name in names)])
        axiom = f"(=> {instance} {self._text(template, outer)})"
        if outer:
            variables = [f"({name} {arg.sort})" for name, arg in zip(outer, term.args, strict=True)]
            if any(arg.loose or arg.has_free for arg in term.args):
                axiom = _for_all(variables, axiom)
            else:  # One instance says all that matters, and leaves Z3 able to find a model.
                given = [f"({name} {self._text(arg)})" for name, arg in zip(outer, term.args, strict=True)]
                axiom = f"(let ({' '.join(given)}) {axiom})"
        self._commands[f"(assert {axiom})"] = None
        return names


def _variable(free: Term) -> str:
    """A constant in the denied clause. In a premise, a binder of the same name hides it."""
    return f"|free {free.params[0]} {free.sort}|"


def _binders(free: Iterable[Term]) -> list[str]:
    return [f"({_variable(each)} {each.sort})" for each in free]


def _applied(head: str, args: Sequence[str]) -> str:
    return f"({head} {' '.join(args)})" if args else head


def _for_all(variables: Sequence[str], body: str) -> str:
    return f"(forall ({' '.join(variables)}) {body})" if variables else body
