"""kern's terms as Z3's. Z3 never sees the contract's text, or even its names."""

from functools import partial, reduce
from itertools import count
from typing import cast

from kern.checker.models.domains import Domains
from kern.logic.numerals import show_rational
from kern.logic.obligation import Obligation
from kern.logic.sorts import DATATYPE, DECLARED, REGEX, STRING, Sort
from kern.logic.symbols import Function
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.z3.api import Z3, Pointer, Z3Error, pointers, unsigneds


def _table(text: str) -> dict[str, str]:
    return {entry.split(":")[0]: entry.split(":")[-1] for entry in text.split()}


# Operators, each with the name of Z3's constructor where that differs.
_FIXED = _table("""
    true not =>:implies =:eq ite <=:le /:div div mod to_real:int2real to_int:real2int select store
    bvnot bvneg bvsub bvudiv bvurem bvshl bvlshr bvashr bvule bvsle
    str.len:seq_length str.to_code:string_to_code str.to_int:str_to_int str.<:str_lt str.<=:str_le
    str.prefixof:seq_prefix str.suffixof:seq_suffix str.contains:seq_contains str.at:seq_at
    str.substr:seq_extract str.indexof:seq_index str.replace:seq_replace str.replace_all:seq_replace_all
    str.replace_re:seq_replace_re str.replace_re_all:seq_replace_re_all str.from_code:string_from_code
    str.from_int:int_to_str str.to_re:seq_to_re str.in_re:seq_in_re re.*:re_star re.+:re_plus
    re.opt:re_option re.comp:re_complement re.range:re_range seq.unit:seq_unit seq.nth:seq_nth
    RNE:fpa_rne RNA:fpa_rna RTP:fpa_rtp RTN:fpa_rtn RTZ:fpa_rtz fp:fpa_fp fp.abs:fpa_abs fp.neg:fpa_neg
    fp.add:fpa_add fp.sub:fpa_sub fp.mul:fpa_mul fp.div:fpa_div fp.fma:fpa_fma fp.sqrt:fpa_sqrt
    fp.roundToIntegral:fpa_round_to_integral fp.rem:fpa_rem fp.min:fpa_min fp.max:fpa_max fp.leq:fpa_leq
    fp.lt:fpa_lt fp.eq:fpa_eq fp.isNormal:fpa_is_normal fp.isSubnormal:fpa_is_subnormal fp.isZero:fpa_is_zero
    fp.isInfinite:fpa_is_infinite fp.isNaN:fpa_is_nan fp.isNegative:fpa_is_negative
    fp.isPositive:fpa_is_positive fp.to_real:fpa_to_real fp.to_ieee_bv:fpa_to_ieee_bv
""")
_LISTED = _table(
    "and or distinct +:add *:mul str.++:seq_concat re.++:re_concat re.union:re_union re.inter:re_intersect"
)
_INDEXED = _table("extract sign_extend:sign_ext int_to_bv:int2bv bit:bit2bool")
_LANGUAGES = _table("re.none:re_empty re.all:re_full re.allchar:re_allchar")
_TO_FLOAT = _table("FloatingPoint:fpa_to_fp_float Real:fpa_to_fp_real BitVec:fpa_to_fp_signed")
_SIMPLE_SORTS = _table(
    "Bool:bool_sort Int:int_sort Real:real_sort String:string_sort RoundingMode:fpa_rounding_mode_sort"
)


class Writer:
    def __init__(self, z3: Z3, obligation: Obligation) -> None:
        self.z3 = z3
        self.obligation = obligation
        self._domains = Domains(obligation.terms, obligation.signature, {})
        self._names = (z3.symbol(f"s{number}") for number in count())
        self.sorts: dict[Sort, Pointer] = {}
        self.asts: dict[Term, Pointer] = {}
        # Z3's declarations, by the operator and parameters that they stand for.
        self.declarations: dict[tuple[str, tuple[object, ...]], Pointer] = {}

    def define_recursive_functions(self) -> None:
        """Lets Z3 unfold them itself, which finds models but gives no proof."""
        definitions = self.obligation.signature.definitions
        for function in definitions:
            self.declarations["function", (function,)] = self._declare("rec_func_decl", function)
        for function, (body, _) in definitions.items():
            constants = [
                self.z3.make("const", next(self._names), self.sort(sort)) for sort in function.domain
            ]
            closed = self.z3.call(
                "substitute_vars", self.term(body), len(constants), pointers(constants[::-1])
            )
            declaration = self.declarations["function", (function,)]
            self.z3.call("add_rec_def", declaration, len(constants), pointers(constants), closed)

    def sort(self, sort: Sort) -> Pointer:
        if sort not in self.sorts:
            if sort.kind == DATATYPE:
                self._declare_datatypes(sort)
            else:
                self.sorts[sort] = self._plain_sort(sort)
        return self.sorts[sort]

    def _plain_sort(self, sort: Sort) -> Pointer:
        make = self.z3.make
        if sort.kind == DECLARED:
            return make("uninterpreted_sort", next(self._names))
        if sort.kind == "Array":
            return make("array_sort", *map(self.sort, sort.args))
        if sort.kind == "Seq":
            return make("seq_sort", self.sort(sort.args[0]))
        if sort.indices:
            return make("bv_sort" if sort.kind == "BitVec" else "fpa_sort", *sort.indices)
        return make("re_sort", self.sort(STRING)) if sort is REGEX else make(_SIMPLE_SORTS[sort.kind])

    def _declare_datatypes(self, root: Sort) -> None:
        z3, constructors = self.z3, self.obligation.signature.constructors
        reachable = list(postorder([root], lambda s: () if s in self.sorts else self._domains.components(s)))
        for sort in reachable:
            if sort.kind != DATATYPE:
                self.sort(sort)
        group = {sort: place for place, sort in enumerate(s for s in reachable if s not in self.sorts)}
        lists = []
        for sort in group:
            made = [
                z3.make(
                    "constructor",
                    next(self._names),
                    next(self._names),
                    len(each.fields),
                    pointers([next(self._names) for _ in each.fields]),
                    pointers([self.sorts.get(field) for field in each.fields]),
                    unsigneds([group.get(field, 0) for field in each.fields]),
                )
                for each in constructors(sort)
            ]
            lists.append(z3.make("constructor_list", len(made), pointers(made)))
        names, declared = pointers([next(self._names) for _ in group]), pointers([None] * len(group))
        z3.call("mk_datatypes", len(group), names, declared, pointers(lists))
        for sort, pointer in zip(group, declared, strict=True):
            self.sorts[sort] = pointer
            for i, each in enumerate(constructors(sort)):
                self.declarations["constructor", (each,)] = z3.call(
                    "get_datatype_sort_constructor", pointer, i
                )
                self.declarations["tester", (each,)] = z3.call("get_datatype_sort_recognizer", pointer, i)
                for field in range(len(each.fields)):
                    accessor = z3.call("get_datatype_sort_constructor_accessor", pointer, i, field)
                    self.declarations["selector", (each, field)] = accessor

    def _declare(self, how: str, function: Function) -> Pointer:
        domain = pointers(list(map(self.sort, function.domain)))
        return self.z3.make(how, next(self._names), len(domain), domain, self.sort(function.range))

    def term(self, root: Term) -> Pointer:
        asts, pending = self.asts, [root]
        while pending:
            term = pending[-1]
            args = list(map(asts.get, term.args))
            if None in args:
                pending += [arg for arg in reversed(term.args) if arg not in asts]
            elif pending.pop() not in asts:
                asts[term] = self._write(term, cast("list[Pointer]", args))
        return asts[root]

    def _write(self, term: Term, args: list[Pointer]) -> Pointer:
        make, op, params = self.z3.make, term.op, term.params
        if op in _FIXED:
            return make("false") if term is self.obligation.terms.false else make(_FIXED[op], *args)
        if op in _LISTED:
            return make(_LISTED[op], len(args), pointers(args))
        if op in _INDEXED:
            return make(_INDEXED[op], *params, *args)
        sort = self.sort(term.sort)
        match op:
            case "function" | "witness" | "element" | "constructor" | "selector" | "tester":
                if (op, params) not in self.declarations:
                    rank = Function(op, tuple(arg.sort for arg in term.args), term.sort)
                    self.declarations[op, params] = self._declare("func_decl", rank)
                return make("app", self.declarations[op, params], len(args), pointers(args))
            case "int" | "real" | "bv":
                return make("numeral", show_rational(params[0]).encode(), sort)
            case "bound":
                return make("bound", params[0], sort)
            case "forall":
                return self._forall(term, args[0])
            case "const":
                return make("const_array", self.sort(params[0]), *args)
            case "concat":
                return reduce(partial(make, op), args)
            case "bvand" | "bvor" | "bvxor" | "bvadd" | "bvmul":
                declaration = self.z3.call("get_app_decl", make(op, *args[:2]))
                return make("app", declaration, len(args), pointers(args))
            case "ubv_to_int":
                return make("bv2int", *args, False)
            case "string":
                return make("u32string", len(params[0]), unsigneds(list(map(ord, params[0]))))
            case "seq.empty":
                return make("seq_empty", sort)
            case "str.is_digit":
                digits = [self.term(self.obligation.terms.make("string", (), (digit,))) for digit in "09"]
                return make("seq_in_re", *args, make("re_range", *digits))
            case "re.none" | "re.all" | "re.allchar":
                return make(_LANGUAGES[op], sort)
            case "re.loop" if params[0] > params[1]:
                return make("re_empty", sort)
            case "re.loop" if params[1] == 0:  # To Z3, an upper bound of zero is no bound.
                return make("seq_to_re", make("u32string", 0, unsigneds([])))
            case "re.loop" if params[1] < 2**31:
                return make("re_loop", *args, *params)
            case "fp.from_bits":
                return make("fpa_to_fp_bv", *args, sort)
            case "to_fp":
                return make(_TO_FLOAT[term.args[1].sort.kind], *args, sort)
            case "to_fp_unsigned":
                return make("fpa_to_fp_unsigned", *args, sort)
            case "fp.to_ubv" | "fp.to_sbv":
                return make("fpa_" + op[3:], *args, *params)
        raise Z3Error(f"Z3 cannot be given this use of {op}")

    def _forall(self, term: Term, body: Pointer) -> Pointer:
        sorts = pointers(list(map(self.sort, term.params)))
        names = pointers([self.z3.symbol(f"x{place}") for place in range(len(sorts))])
        try:
            triggers = [
                pointers(list(map(self.term, each))) for each in self.obligation.patterns.get(term, ())
            ]
            patterns = pointers([self.z3.make("pattern", len(each), each) for each in triggers])
            return self.z3.make("forall", 1, len(patterns), patterns, len(sorts), sorts, names, body)
        except Z3Error:  # Patterns are only advice.
            return self.z3.make("forall", 1, 0, None, len(sorts), sorts, names, body)
