"""An application's declaration and arguments, read from Z3's memory.

A call through ctypes for each argument is most of the cost of reading a proof. Z3 does not publish the
layout, so it is tried on known terms first, and the calls are used where it differs.
"""

import ctypes
import sys
from collections.abc import Callable

from kern.prover.z3.api import Z3, Pointer, pointers

Splitter = Callable[[Pointer], tuple[Pointer, list[Pointer]]]

# Word n is at address 8 * (n + 1). No memory is touched until a word is read.
_WORDS = memoryview((ctypes.c_char * (sys.maxsize & ~7)).from_address(8)).cast("B").cast("Q")


def splitter(z3: Z3) -> Splitter:
    """Takes applications only, of this context."""
    declaration = z3.unchecked("get_app_decl", 1)
    count, argument = z3.unchecked("get_app_num_args", 1), z3.unchecked("get_app_arg", 2)

    def by_calls(ast: Pointer) -> tuple[Pointer, list[Pointer]]:
        return declaration(ast), [argument(ast, place) for place in range(count(ast))]

    true, false = z3.make("true"), z3.make("false")
    known = [z3.make("or", 3, pointers([true, false, false])), z3.make("not", true), true]
    # The declaration comes first: with another layout, the count could reach outside Z3's memory.
    fits = all(
        ast % 8 == 0 and _WORDS[(ast >> 3) + 1] == declaration(ast) and _from_memory(ast) == by_calls(ast)
        for ast in known
    )
    return _from_memory if fits else by_calls


def _from_memory(ast: Pointer) -> tuple[Pointer, list[Pointer]]:
    """After two words of header come the declaration, a 32-bit count with flags, and the arguments."""
    first = (ast >> 3) + 3
    return _WORDS[first - 2], _WORDS[first : first + (_WORDS[first - 1] & 0xFFFFFFFF)].tolist()
