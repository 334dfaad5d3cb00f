"""Z3's C functions, called directly.

The `z3` Python package takes longer to import than a small contract takes to prove, walks a proof
eight times slower, and looks for its library in the working directory first.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NewType

Pointer = int
Handle = NewType("Handle", object)  # A pointer as ctypes passes it, converted once for several calls.
handle: Callable[[Pointer], Handle] = ctypes.c_void_p.from_param  # type: ignore[assignment]

NUMERAL_AST, APP_AST, VAR_AST, QUANTIFIER_AST = range(4)
BV_SORT, ARRAY_SORT, FLOAT_SORT = 4, 5, 9
INT_PARAMETER, RATIONAL_PARAMETER, SYMBOL_PARAMETER, AST_PARAMETER = 0, 2, 3, 5
_LARGE_BLOCK_BYTES = 12 << 20

_TYPES: dict[str, Any] = {
    "p": ctypes.c_void_p,
    "u": ctypes.c_uint,
    "i": ctypes.c_int,
    "b": ctypes.c_bool,
    "s": ctypes.c_char_p,
    "v": None,
}
# Arguments after the context, then the result. A function not listed here takes and gives pointers.
_PROTOTYPES = {
    "i>s": "get_error_msg",
    "s>p": "mk_string_symbol mk_tactic",
    "bbb>p": "mk_goal",
    "u>p": "mk_bv_sort mk_int_symbol",
    "uu>p": "mk_fpa_sort",
    "p>v": "inc_ref set_error_handler solver_inc_ref params_inc_ref model_inc_ref func_interp_inc_ref "
    "stats_inc_ref func_entry_inc_ref ast_vector_inc_ref del_constructor del_constructor_list "
    "solver_push solver_reset model_dec_ref goal_inc_ref tactic_inc_ref apply_result_inc_ref",
    "p>i": "get_ast_kind get_sort_kind solver_check get_bool_value",
    "p>u": "get_decl_num_parameters get_index_value get_quantifier_num_bound "
    "get_bv_sort_size fpa_get_ebits fpa_get_sbits ast_vector_size model_get_num_sorts "
    "func_interp_get_num_entries func_entry_get_num_args get_string_length get_arity stats_size "
    "goal_size",
    "p>b": "is_quantifier_forall is_lambda is_algebraic_number is_string is_as_array fpa_is_numeral_nan",
    "p>s": "get_symbol_string get_numeral_string solver_get_reason_unknown",
    "pp>v": "solver_assert solver_set_params goal_assert",
    "pu>p": "get_quantifier_bound_sort get_decl_symbol_parameter get_decl_ast_parameter "
    "ast_vector_get model_get_sort func_interp_get_entry func_entry_get_arg get_algebraic_number_lower "
    "get_algebraic_number_upper get_datatype_sort_constructor get_datatype_sort_recognizer "
    "apply_result_get_subgoal goal_formula",
    "pu>v": "solver_pop",
    "pu>i": "get_decl_parameter_kind get_decl_int_parameter",
    "pu>s": "get_decl_rational_parameter stats_get_key",
    "pu>b": "stats_is_uint",
    "pu>u": "stats_get_uint_value",
    "sp>p": "mk_numeral",
    "up>p": "mk_bound mk_sign_ext mk_int2bv mk_bit2bool mk_u32string mk_pattern mk_constructor_list "
    "mk_and mk_or mk_distinct mk_add mk_mul mk_seq_concat mk_re_concat mk_re_union mk_re_intersect",
    "pb>p": "mk_bv2int",
    "uup>p": "mk_extract",
    "puu>p": "mk_re_loop get_datatype_sort_constructor_accessor",
    "pup>p": "mk_app substitute_vars",
    "pup>v": "get_string_contents",
    "pup>i": "solver_check_assumptions",
    "ppu>p": "mk_fpa_to_ubv mk_fpa_to_sbv",
    "ppu>v": "params_set_uint",
    "ppb>v": "params_set_bool",
    "ppp>v": "solver_register_on_clause",
    "pupp>p": "mk_func_decl mk_rec_func_decl",
    "pupp>v": "add_rec_def",
    "uppp>v": "mk_datatypes",
    "ppbp>b": "model_eval",
    "ppuppp>p": "mk_constructor",
    "uupuppp>p": "mk_forall",
}
_PROTOTYPE_OF = {name: prototype for prototype, names in _PROTOTYPES.items() for name in names.split()}


class Z3Error(Exception):
    pass


@cache
def _library() -> ctypes.CDLL:
    spec = find_spec("z3")
    files = sorted(Path(spec.origin).parent.glob("lib/libz3.*")) if spec and spec.origin else []
    if not files:
        raise Z3Error("the z3-solver package is not installed")
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Else the second context,
    # like the first, would spend 10 ms on page faults for its tables.
    bytes(_LARGE_BLOCK_BYTES)
    library = ctypes.CDLL(str(files[-1]))
    library.Z3_mk_config.restype = library.Z3_mk_context.restype = ctypes.c_void_p
    return library


@cache
def _function(name: str, arguments: int) -> Any:
    takes, gives = _PROTOTYPE_OF.get(name, "p" * arguments + ">p").split(">")
    # Giving up the interpreter's lock is a third of the cost of a short call.
    prototype = ctypes.PYFUNCTYPE if name.startswith(("get_", "mk_")) else ctypes.CFUNCTYPE
    return prototype(_TYPES[gives], ctypes.c_void_p, *(_TYPES[t] for t in takes))((f"Z3_{name}", _library()))


def pointers(items: Sequence[Pointer | None]) -> Any:
    return (ctypes.c_void_p * len(items))(*items)


def unsigneds(items: Sequence[int]) -> Any:
    return (ctypes.c_uint * len(items))(*items)


def configure(settings: dict[str, str]) -> None:
    """For every context of this process: a solver reads them again at each change of its limits."""
    library = _library()
    library.Z3_global_param_reset_all()
    for name, value in {"warning": "false", "model.compact": "false", **settings}.items():
        library.Z3_global_param_set(name.encode(), value.encode())


class Z3:
    """A context. It keeps every term that it made until it is closed."""

    def __init__(self, proofs: bool, settings: dict[str, str]) -> None:
        library = _library()
        configure(settings)
        config = ctypes.c_void_p(library.Z3_mk_config())
        library.Z3_set_param_value(config, b"proof", b"true" if proofs else b"false")
        self._context = library.Z3_mk_context(config)
        library.Z3_del_config(config)
        self.call("set_error_handler", None)
        self._error_code: Callable[[], int] = self._unchecked("get_error_code", "i")
        # For hot loops. They take an application, but `declaration` gives None for any other term.
        self.declaration: Callable[[Handle], Pointer] = self._unchecked("get_app_decl", "p")
        self.count: Callable[[Handle], int] = self._unchecked("get_app_num_args", "u")
        self.argument: Callable[[Handle, int], Pointer] = self._unchecked("get_app_arg", "p")
        self._size, self._item = (
            self._unchecked("ast_vector_size", "u"),
            self._unchecked("ast_vector_get", "p"),
        )

    def close(self) -> None:
        if self._context:
            _library().Z3_del_context(ctypes.c_void_p(self._context))
            self._context = None

    def _unchecked(self, name: str, gives: str) -> Callable[..., Any]:
        """With no argument types, since converting to them is half the cost of a call."""
        function = ctypes.PYFUNCTYPE(_TYPES[gives])((f"Z3_{name}", _library()))
        function.argtypes = None  # type: ignore[assignment]
        return partial(function, handle(self._context))

    def call(self, name: str, *args: object) -> Any:
        result = _function(name, len(args))(self._context, *args)
        if name != "set_error_handler" and (code := self._error_code()):
            raise Z3Error(_function("get_error_msg", 1)(self._context, code).decode(errors="replace"))
        return result

    def make(self, name: str, *args: object) -> Pointer:
        made: Pointer = _function("mk_" + name, len(args))(self._context, *args)
        return made or self.call("mk_" + name, *args)  # What failed is called again, for its error.

    def hold(self, kind: str, pointer: Pointer) -> Pointer:
        """Z3 frees anything but a term at the next call, unless it is held."""
        self.call(f"{kind}_inc_ref", pointer)
        return pointer

    def symbol(self, name: str) -> Pointer:
        return self.make("string_symbol", name.encode())

    def text(self, symbol: Pointer) -> str:
        return str(self.call("get_symbol_string", symbol).decode())

    def vector(self, vector: Pointer) -> list[Pointer]:
        return self.items(handle(self.hold("ast_vector", vector)))

    def items(self, vector: Handle) -> list[Pointer]:
        item = self._item
        return [item(vector, place) for place in range(self._size(vector))]
