"""Z3's model as kern's."""

from kern.checker.models.confirmation import remainder
from kern.checker.models.evaluator import Evaluator, Values
from kern.logic.binding import instantiate
from kern.logic.obligation import Model, Obligation, Table
from kern.logic.sorts import DECLARED, Sort
from kern.logic.symbols import Function
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.variables import replace_loose
from kern.prover.z3.api import Pointer, pointers
from kern.prover.z3.reader import Foreign, Maker, Reader
from kern.prover.z3.writer import Writer


class ModelReader(Reader):
    def __init__(self, writer: Writer, model: Pointer) -> None:
        super().__init__(writer)
        self._z3_model = model
        self.model = Model()

    def read(self) -> Model:
        """Raises `Foreign`."""
        z3, definitions = self.z3, self._writer.obligation.signature.definitions
        for place in range(z3.call("model_get_num_sorts", self._z3_model)):
            sort = z3.call("model_get_sort", self._z3_model, place)
            for element in z3.vector(z3.call("model_get_sort_universe", self._z3_model, sort)):
                self.term(element)
        for (op, params), declaration in list(self._writer.declarations.items()):
            function = params[0]
            if op == "function" and isinstance(function, Function) and function not in definitions:
                self._read_function(function, declaration)
            elif op == "witness" and not z3.call("get_arity", declaration):
                witness = self.terms.make(op, (), params)
                self.model.witnesses[witness] = self.value(witness)
        return self.model

    def _read_function(self, function: Function, declaration: Pointer) -> None:
        try:
            if table := self._table(declaration):
                self.model.functions[function] = table
        except Foreign:
            if function.domain or function.range.kind != "Array":
                raise
            self.model.arrays[function] = self._element_of(
                self.z3.make("app", declaration, 0, None), function
            )

    def _element_of(self, array: Pointer, function: Function) -> Term:
        """Z3 evaluates a read at an index that it knows nothing of into a formula over that index."""
        z3, sort = self.z3, function.range.args[0]
        index = z3.make("const", z3.symbol("index"), self._writer.sort(sort))
        self.introduced[self.declaration(index)] = (z3.make("true"), lambda *_: self.terms.bound(0, sort))
        return self._evaluated(z3.make("select", array, index), completion=False)

    def value(self, term: Term) -> Term:
        return self._evaluated(self._writer.term(term))

    def _evaluated(self, ast: Pointer, completion: bool = True) -> Term:
        result = pointers([None])
        if not self.z3.call("model_eval", self._z3_model, ast, completion, result):
            raise Foreign("a term that Z3 cannot evaluate")
        return self.term(result[0])

    def _table(self, declaration: Pointer) -> Table | None:
        z3, call = self.z3, self.z3.call
        arity = call("get_arity", declaration)
        if not arity:
            return Table([], self._evaluated(z3.make("app", declaration, 0, None)))
        interpretation = call("model_get_func_interp", self._z3_model, declaration)
        if not interpretation:
            return None
        z3.hold("func_interp", interpretation)
        rows = []
        for place in range(call("func_interp_get_num_entries", interpretation)):
            entry = z3.hold("func_entry", call("func_interp_get_entry", interpretation, place))
            args = tuple(self._evaluated(call("func_entry_get_arg", entry, i)) for i in range(arity))
            rows.append((args, self._evaluated(call("func_entry_get_value", entry))))
        otherwise = call("func_interp_get_else", interpretation)
        if not otherwise:
            return Table(rows, rows[-1][1]) if rows else None
        body = self.term(otherwise)
        # Here alone, Z3 counts variables from the first parameter.
        turned = {index: self.terms.bound(arity - 1 - index, sort) for index, sort in body.loose}
        return Table(rows, replace_loose(self.terms, body, turned))

    def unknown_symbol(self, ast: Pointer, declaration: Pointer) -> Maker:
        terms, sort = self.terms, self.sort_of(ast)
        if sort.kind == DECLARED and "!val!" in self.name(declaration):
            size = self.model.sizes[sort] = self.model.sizes.get(sort, 0) + 1
            return lambda _: terms.make("element", (), (size - 1, sort))
        is_array = self.z3.call("is_as_array", ast)
        table = self._table(self.z3.call("get_as_array_func_decl", ast) if is_array else declaration)
        if table is None or (not is_array and table.otherwise.op == "function"):
            raise Foreign(self.name(declaration))
        if is_array:
            return lambda _: self._array(sort.args[0], table)
        return lambda args: table.at(terms, args)

    def binder(self, ast: Pointer, body: Term) -> Term:
        if self.z3.call("is_lambda", ast) and len(sorts := self.bound_sorts(ast)) == 1:
            return self._array(sorts[0], Table([], body))
        return super().binder(ast, body)

    def _array(self, index: Sort, table: Table) -> Term:
        """An array from a function that is constant but for the indices it tests for."""
        terms, (rows, body) = self.terms, table
        variable = terms.bound(0, index)
        tested: dict[Term, None] = {}
        elsewhere: dict[Term, Term] = {}
        for term in subterms(body):
            if (
                term.op == "="
                and variable in term.args
                and not (other := term.args[term.args[0] is variable]).loose
            ):
                tested[other], elsewhere[term] = None, terms.false
            else:
                elsewhere[term] = terms.rebuild(term, tuple(elsewhere[arg] for arg in term.args))
        if elsewhere[body].loose:
            raise Foreign("an array that is no finite table")
        array = terms.make("const", (elsewhere[body],), (index,))
        for (at,), value in [*(((at,), instantiate(terms, body, [at])) for at in tested), *reversed(rows)]:
            array = terms.apply("store", array, at, value)
        return array


class _ModelCompleter(Evaluator):
    """Asks Z3 for the values that the standard leaves open, and writes them into the model."""

    def __init__(self, obligation: Obligation, reader: ModelReader) -> None:
        super().__init__(obligation.terms, obligation.signature, reader.model)
        self._reader = reader

    def offer(self, term: Term, values: Values) -> Term | None:
        if term.loose:
            return None
        reader = self._reader
        call, value = reader.terms.rebuild(term, tuple(map(reader.value, term.args))), reader.value(term)
        reader.model.choices.append((call, value))
        return value


def complete(obligation: Obligation, reader: ModelReader) -> Obligation | None:
    """Fills in the model's choices, and returns what evaluation leaves to be proved."""
    return remainder(obligation, reader.model, _ModelCompleter(obligation, reader))[0]
