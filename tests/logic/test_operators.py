import pytest

from evidence.generators.language import World
from kern.logic.errors import IllFormed
from kern.logic.operators import OPERATORS
from kern.logic.sorts import BOOL, INT, REAL, ROUNDING_MODE, STRING, array, bit_vector, floating_point

WORLD = World()
U, STACK = (term.sort for term in WORLD.all("c s"))
[PUT], [F] = (term.params for term in WORLD.all("(put i s) (f i)"))
CLOSED, OPEN, FREE = WORLD.all(
    "(forall ((m Int) (n Real)) p) (forall ((n Int)) (and $p (R n $j))) (forall ((n Int)) (R n ?i))"
)
BIT, WORD, FLOAT, ARRAY = bit_vector(1), bit_vector(4), floating_point(4, 5), array(INT, REAL)

# The operator, its parameters and the sorts of its arguments, then the sort of the result.
RANKS = [
    ("true", (), (), BOOL),
    ("=>", (), (BOOL, BOOL), BOOL),
    ("+", (), (REAL, REAL), REAL),
    ("distinct", (), (U, U, U), BOOL),
    ("ite", (), (BOOL, U, U), U),
    ("function", (F,), (INT,), INT),
    ("bound", (0, U), (), U),
    ("forall", (INT,), (BOOL,), BOOL),
    ("witness", (CLOSED, 1), (), REAL),
    ("witness", (OPEN, 0), (INT, BOOL), INT),
    ("witness", (OPEN, 0), (U, INT, BOOL), INT),
    ("element", (0, U), (), U),
    ("select", (), (ARRAY, INT), REAL),
    ("store", (), (ARRAY, INT, REAL), ARRAY),
    ("const", (INT,), (REAL,), ARRAY),
    ("constructor", (PUT,), (INT, STACK), STACK),
    ("selector", (PUT, 0), (STACK,), INT),
    ("tester", (PUT,), (STACK,), BOOL),
    ("bv", (15, 4), (), WORD),
    ("bit", (3,), (WORD,), BOOL),
    ("concat", (), (WORD, BIT), bit_vector(5)),
    ("extract", (3, 3), (WORD,), BIT),
    ("sign_extend", (3,), (BIT,), WORD),
    ("int_to_bv", (4,), (INT,), WORD),
    ("string", ("\U0002ffff",), (), STRING),
    ("fp", (), (BIT, WORD, WORD), FLOAT),
    ("fp", (), (BIT, WORD, BIT), floating_point(4, 2)),
    ("fp.add", (), (ROUNDING_MODE, FLOAT, FLOAT), FLOAT),
    ("fp.from_bits", (4, 5), (bit_vector(9),), FLOAT),
    ("to_fp", (4, 5), (ROUNDING_MODE, REAL), FLOAT),
    ("fp.to_ubv", (4,), (ROUNDING_MODE, FLOAT), WORD),
]
# The same, but then the message.
MISUSES = [
    ("true", (), (INT,), "takes no arguments, but got (Int)"),
    ("=>", (), (), "takes (Bool Bool), but got none"),
    ("not", (), (U,) * 8, "takes (Bool), but got (U U U U U U U U)"),
    ("not", (), (U,) * 9, "takes (Bool), but got (U U U U U U U U ...)"),
    ("+", (), (INT,), "takes 2 or more Int or Real arguments of one sort, but got (Int)"),
    ("=", (), (INT, REAL), "takes 2 arguments of one sort, but got (Int Real)"),
    ("bvnot", (), (INT,), "takes one BitVec argument, but got (Int)"),
    ("ite", (), (BOOL, U), "takes a Bool and two branches of one sort, but got (Bool U)"),
    ("ite", (), (U, U, U), "takes a Bool and two branches of one sort, but got (U U U)"),
    ("ite", (), (BOOL, U, INT), "takes a Bool and two branches of one sort, but got (Bool U Int)"),
    ("forall", (), (BOOL,), "needs a variable"),
    ("witness", (WORLD.term("(f i)"), 0), (), "needs a variable of a quantifier that has no free variables"),
    ("witness", (FREE, 0), (), "needs a variable of a quantifier that has no free variables"),
    ("witness", (CLOSED, 2), (), "needs a variable of a quantifier that has no free variables"),
    (
        "witness",
        (OPEN, 0),
        (BOOL,),
        "takes an argument for each loose variable of its quantifier, but got (Bool)",
    ),
    (
        "witness",
        (OPEN, 0),
        (U, U),
        "takes an argument for each loose variable of its quantifier, but got (U U)",
    ),
    ("element", (0, INT), (), "needs a declared sort"),
    ("select", (), (), "takes an array and an index, but got none"),
    ("select", (), (INT, INT), "takes an array and an index, but got (Int Int)"),
    ("store", (), (), "takes an array, an index and an element, but got none"),
    ("store", (), (INT,), "takes an array, an index and an element, but got (Int)"),
    ("selector", (PUT, 2), (STACK,), "names no field of its constructor"),
    ("bv", (16, 4), (), "does not fit in 4 bits"),
    ("bit", (4,), (WORD,), "names a bit past the width"),
    ("concat", (), (BIT,), "takes 2 or more BitVec arguments, but got ((_ BitVec 1))"),
    ("concat", (), (BIT, INT), "takes 2 or more BitVec arguments, but got ((_ BitVec 1) Int)"),
    ("extract", (4, 0), (WORD,), "needs indices with 4 > high >= low"),
    ("extract", (1, 2), (WORD,), "needs indices with 4 > high >= low"),
    ("string", ("a\U00030000",), (), "holds a character past \\u{2FFFF}, the last of SMT-LIB's alphabet"),
    ("fp", (), (INT,), "takes a sign bit, an exponent and a significand, but got (Int)"),
    (
        "fp",
        (),
        (WORD,) * 3,
        f"takes a sign bit, an exponent and a significand, but got ({WORD} {WORD} {WORD})",
    ),
    ("fp.add", (), (INT,), "takes a rounding mode first, but got (Int)"),
    ("fp.to_ubv", (4,), (INT,), "takes a rounding mode first, but got (Int)"),
    ("to_fp_unsigned", (4, 5), (), "takes a rounding mode and a BitVec, but got none"),
    (
        "to_fp",
        (4, 5),
        (INT, REAL),
        "takes a rounding mode and a FloatingPoint or Real or BitVec, but got (Int Real)",
    ),
    (
        "to_fp_unsigned",
        (4, 5),
        (ROUNDING_MODE, INT),
        "takes a rounding mode and a BitVec, but got (RoundingMode Int)",
    ),
]


def test_an_operator_has_its_rank():
    for op, params, sorts, result in RANKS:
        assert OPERATORS[op].result(sorts, params) is result, op


def test_a_misuse_says_what_the_operator_takes():
    for op, params, sorts, message in MISUSES:
        with pytest.raises(IllFormed) as caught:
            OPERATORS[op].result(sorts, params)
        assert str(caught.value) == message
