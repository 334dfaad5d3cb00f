"""One set of declarations for all generated input, and terms over it written as text."""

from kern.checker.models.evaluator import Evaluator
from kern.logic.binding import instantiate
from kern.logic.obligation import Model, Table
from kern.logic.sorts import BOOL, INT, REAL, array, bit_vector
from kern.logic.walk import subterms
from kern.smtlib.scanner import Group
from kern.smtlib.script import read_script
from kern.smtlib.syntax import numeral, parse

DECLARATIONS = """
(declare-sort U 0)
(declare-datatype Color ((red) (green) (blue)))
(declare-datatype Stack ((empty) (put (top Int) (rest Stack))))
(declare-datatype Option (par (T) ((none) (some (held T)))))
(declare-const p Bool) (declare-const q Bool) (declare-const r Bool)
(declare-const i Int) (declare-const j Int) (declare-const k Int)
(declare-const x Real) (declare-const y Real)
(declare-const u (_ BitVec 4)) (declare-const v (_ BitVec 4))
(declare-const w (_ BitVec 2)) (declare-const z (_ BitVec 2))
(declare-const a (Array Int Int)) (declare-const b (Array Int Int))
(declare-const c U) (declare-const d U)
(declare-const s Stack) (declare-const t Stack) (declare-const hue Color)
(declare-fun f (Int) Int) (declare-fun g (Int Int) Int)
(declare-fun P (Int) Bool) (declare-fun R (Int Int) Bool)
"""

FREE = {"?i": INT, "?j": INT, "?p": BOOL, "?x": REAL, "?u": bit_vector(4), "?v": bit_vector(4)}
LOOSE = {"$i": (0, INT), "$j": (1, INT), "$p": (0, BOOL), "$a": (0, array(INT, INT))}
NAMED = {
    "w.0": "(bit 0 w)",
    "w.1": "(bit 1 w)",
    "z.0": "(bit 0 z)",
    "z.1": "(bit 1 z)",
    "unP": "(witness 0 (forall ((n Int)) (P n)))",
    "unR.0": "(witness 0 (forall ((m Int) (n Int)) (R m n)))",
    "unR.1": "(witness 1 (forall ((m Int) (n Int)) (R m n)))",
    "unR.i": "(witness 0 (forall ((n Int)) (R $i n)) i)",
    "unR.j": "(witness 0 (forall ((n Int)) (R $i n)) j)",
}
# A contract that declares one of these names gets the operator, which only proofs may use.
INTERNAL = {"code_at": "str.code_at", "count_of": "str.count", "count_in": "str.count"}


def obligation(script):
    return read_script(f"{script}\n(check-sat)").queries[-1].obligation()


class World:
    """A contract, and a reader for terms that only proofs and models may hold.

    Text may use the names in FREE, LOOSE and NAMED. A whole term may also be (bit PLACE WORD),
    (witness PLACE QUANTIFIER ARGUMENT...) or (element NUMBER SAMPLE).
    """

    def __init__(self, script="", declarations=DECLARATIONS):
        self.script = declarations + script
        query = read_script(f"{self.script}\n(check-sat)").queries[-1]
        self.obligation = query.obligation()
        self.terms, self.signature, self._reader = query.terms, self.obligation.signature, query.reader
        self._names = {name: self.terms.free(n, sort) for n, (name, sort) in enumerate(FREE.items())}
        self._names |= {name: self.terms.bound(*variable) for name, variable in LOOSE.items()}
        if declarations == DECLARATIONS:
            self._names |= {name: self.term(text) for name, text in NAMED.items()}

    def all(self, text):
        # An error ends a script, so the reader does not unbind names after one.
        self._reader._locals, self._reader._depth = {}, 0
        names = {name: term for name, term in self._names.items() if name in text}
        read = tuple(self._read(node, names) for node in parse(text))
        return self._with_internal(read) if any(name in text for name in INTERNAL) else read

    def _with_internal(self, roots):
        done = {}
        for term in subterms(*roots):
            args = tuple(done[arg] for arg in term.args)
            op = INTERNAL.get(term.params[0].name) if term.op == "function" else None
            done[term] = self.terms.make(op, args) if op else self.terms.rebuild(term, args)
        return tuple(done[root] for root in roots)

    def term(self, text):
        [term] = self.all(text)
        return term

    def _read(self, node, names):
        if isinstance(node, Group) and node.items and node.items[0] in ("bit", "witness", "element"):
            op, place, *rest = node.items
            first, *args = (self._read(each, names) for each in rest)
            if op == "witness":
                return self.terms.make("witness", tuple(args), (first, numeral(place)))
            if op == "element":
                return self.terms.make("element", (), (numeral(place), first.sort))
            return self.terms.make("bit", (first,), (numeral(place),))
        variables = zip(parse(" ".join(names)), (term.sort for term in names.values()), strict=True)
        return instantiate(self.terms, self._reader.read(node, None, list(variables)), list(names.values()))

    def model(self, **meanings):
        """A meaning is a term, or a list of rows "ARGUMENT... VALUE" and then the term for the rest."""
        model = Model()
        for name, meaning in meanings.items():
            *rows, otherwise = [meaning] if isinstance(meaning, str) else meaning
            listed = [(row[:-1], row[-1]) for row in map(self.all, rows)]
            model.functions[self.signature.functions[name]] = Table(listed, self.term(otherwise))
        return model

    def evaluator(self, model=None):
        return Evaluator(self.terms, self.signature, model)

    def value(self, text, model=None):
        return self.evaluator(model).value(self.term(text))


def let_chain(start, step, length):
    """`step` applied `length` times to `start`. It calls the value so far `n`."""
    return f"(let ((n {start})) " + f"(let ((n {step})) " * length + "n" + ")" * (length + 1)
