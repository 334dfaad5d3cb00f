from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

CONTRACT = """
(declare-const one (_ FloatingPoint 3 4)) (declare-const two (_ FloatingPoint 3 4))
(declare-const double Float64) (declare-const quadruple Float128) (declare-const rounding RoundingMode)
"""
fill = Grammar(
    "",
    Mode="RNE, RNA, RTP, RTN, RTZ, rounding",
    Float="one, two, one, two, (_ +zero 3 4), (_ -zero 3 4), (_ -oo 3 4), (_ NaN 3 4), (fp #b1 #b111 #b110),"
    "(fp #b0 #b011 #b100), (fp #b0 #b000 #b001), (fp ((_ extract 0 0) w) #b101 #b011),"
    "((_ to_fp 3 4) (concat #b011 u)), (fp.neg {Float}), (fp.abs {Float}), (ite p {Float} {Float})",
    Constant="(_ +zero 3 4), (_ -zero 3 4), (_ -oo 3 4), (_ NaN 3 4), (fp #b1 #b011 #b110),"
    "(fp #b0 #b011 #b100), (fp #b0 #b000 #b001), (fp #b1 #b110 #b111), (fp #b0 #b101 #b011)",
    Real="0.0, 0.5, 2.0, 0.001, (- 0.001), 0.1, 1.0625, (- 1.1875), 15.5, (- 100.0)",
).fill
_OPERATIONS = [
    *(f"({op} {{Float}} {{Float}})" for op in ("=", "=", "fp.eq", "fp.lt", "fp.leq", "fp.min", "fp.max")),
    *(f"(fp.{op} {{Mode}} {{Float}} {{Constant}})" for op in ("add", "sub", "mul", "div")),
    *(f"(fp.{op} {{Float}})" for op in ("neg", "abs", "isNormal", "isSubnormal", "isZero", "isNegative")),
    "(fp.sqrt {Mode} {Float})",
    "(fp.roundToIntegral {Mode} {Float})",
    "((_ to_fp 2 3) {Mode} {Float})",
    "((_ to_fp 3 4) {Mode} u)",
    "((_ to_fp_unsigned 3 4) {Mode} u)",
    "((_ fp.to_ubv 3) {Mode} {Float})",
    "((_ fp.to_sbv 3) {Mode} {Float})",
]
_ROUNDED = "((_ to_fp 3 4) RNE x)"
_NO_ROUNDING = [
    "((_ to_fp 3 4) RNE double)",
    "((_ to_fp 3 4) RNE u)",
    "((_ to_fp_unsigned 3 4) RNE u)",
    "((_ to_fp 2 2) u)",
    "(ite p x y)",
]


def _one_of(*forms):
    return lambda random: step(fill(random, random.choice(forms), 1))


FAMILY = [
    Cases(
        "float_circuit",
        accepts=[
            (step("(fp.isNaN (_ +oo 3 4))"), "(not (fp.isNaN (_ +oo 3 4)))"),
            (step("(= (_ NaN 3 4) (fp #b1 #b111 #b110))"), "(= (_ NaN 3 4) (fp #b1 #b111 #b110))"),
            (step("(= (_ +zero 3 4) (_ -zero 3 4))"), "(not (= (_ +zero 3 4) (_ -zero 3 4)))"),
            (step("((_ fp.to_ubv 2) RTZ (fp #b0 #b101 #b000))"), "true"),
        ],
        rejects=[
            (step("(= u v)"), "not an operation on floats"),
            (step("(= rounding RNE)"), "not an operation on floats"),
            (step("(distinct one two)"), "not an operation on floats"),
            (step("one"), "not an operation on floats"),
            (step("(ite p one two)"), "not an operation on floats"),
            (step("(fp.to_real one)"), "not an operation on floats"),
            (step(_ROUNDED), "a real number has no bits"),
            (step("(fp.rem quadruple quadruple)"), "circuit is too large"),
            (step("(fp.neg (ite $p one two))"), "outside its quantifier"),
        ],
        generate=_one_of(*_OPERATIONS),
        contract=CONTRACT,
        examples=15,
    ),
    Cases(
        "float_commutativity",
        accepts=[
            (step("(fp.mul RTZ one two)"), "(= (fp.mul RTZ one two) (fp.mul RTZ two one))"),
            (step("(fp.fma RNE one two one)"), "(= (fp.fma RNE one two one) (fp.fma RNE two one one))"),
        ],
        rejects=[
            (step(term), "not a sum or a product of floats")
            for term in ("(fp.sub RNE one two)", "(fp.div RNE one two)", "(fp.min one two)", "(+ i j k)")
        ],
        generate=_one_of("(fp.add {Mode} {Constant} {Float})", "(fp.mul {Mode} {Float} {Constant})"),
        contract=CONTRACT,
        examples=8,
    ),
    Cases(
        "float_order",
        accepts=[
            (
                step("one two"),
                "(fp.isNaN one) (fp.isInfinite one) (fp.isNaN two) (fp.isInfinite two)"
                "(= (fp.leq one two) (<= (fp.to_real one) (fp.to_real two)))",
            )
        ],
        rejects=[
            (step("one double"), "arguments of one sort"),
            (step("x y"), "one FloatingPoint argument"),
            (step("one"), "do not fit this rule"),
        ],
        generate=_one_of("{Constant} {Constant}"),
        contract=CONTRACT,
    ),
    Cases(
        "rounding_order",
        accepts=[(step(f"{_ROUNDED} y"), f"(> x y) (fp.leq {_ROUNDED} ((_ to_fp 3 4) RNE y))")],
        rejects=[
            *((step(f"{term} y"), "does not round a real number") for term in _NO_ROUNDING),
            (step(f"{_ROUNDED} u"), "arguments of one sort"),
        ],
        generate=_one_of("((_ to_fp 3 4) {Mode} {Real}) {Real}"),
        contract=CONTRACT,
        examples=20,
    ),
    Cases(
        "rounding_sign",
        accepts=[(step(_ROUNDED), f"(= (fp.isNegative {_ROUNDED}) (< x 0.0))")],
        rejects=[(step(term), "does not round a real number") for term in _NO_ROUNDING],
        generate=_one_of("((_ to_fp 3 4) {Mode} {Real})"),
        contract=CONTRACT,
        examples=20,
    ),
    Cases(
        "rounding_exact",
        accepts=[
            (
                step("RTN one"),
                "(fp.isNaN one) (fp.isInfinite one) (fp.eq ((_ to_fp 3 4) RTN (fp.to_real one)) one)",
            )
        ],
        rejects=[(step("RNE x"), "one FloatingPoint argument"), (step("one two"), "a rounding mode")],
        generate=_one_of("{Mode} {Constant}"),
        contract=CONTRACT,
        examples=20,
    ),
]
