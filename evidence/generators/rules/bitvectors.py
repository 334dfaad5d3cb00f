from fractions import Fraction

from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

fill = Grammar("core words").fill
fill_integer = Grammar("core linear").fill


def predicate(random):
    form = random.choice(
        ["(= {Word} {Word})", "(bvule {Word} {Word})", "(bvsle {Word} {Word})", "(bit 2 {Word})"]
    )
    return step(fill(random, form), random.randrange(2))


def sum_of_equations(random):
    a, b, c, d = (fill(random, "{Word}", 0) for _ in range(4))
    m, n = random.randint(-8, 8), random.randint(-8, 8)
    goal = "(bvadd (bvmul (_ bv{} 4) {}) (bvmul (_ bv{} 4) {}))".format
    return step(
        f"(= {goal(m % 16, a, n % 16, c)} {goal(m % 16, b, n % 16, d)}) (= {a} {b}) (= {c} {d})", m, n
    )


FAMILY = [
    Cases(
        "blast",
        accepts=[
            (step("(= w z)", 0), "(distinct w z) (and (= w.0 z.0) (= w.1 z.1))"),
            (step("(= w #b01)", 1), "(= w #b01) (not (and w.0 (not w.1)))"),
            (step("(bvule w #b11)", 1), "(bvule w #b11) false"),
            (step("(bit 1 (bvand w z))", 1), "(bit 1 (bvand w z)) (not (and w.1 z.1))"),
        ],
        rejects=[
            (step("(= i j)", 0), "not a predicate on bit-vectors"),
            (step("(= p q)", 0), "not a predicate on bit-vectors"),
            (step("(distinct w z)", 0), "not a predicate on bit-vectors"),
            (step("(bvadd w z)", 0), "not a predicate on bit-vectors"),
            (step("(= w z)", 2), "from 0 to 1"),
            (step("(= w (ite $p w z))", 0), "outside its quantifier"),
        ],
        generate=predicate,
    ),
    Cases(
        "modular",
        accepts=[
            (
                step("(= u v) (= (bvmul #x3 u) (bvmul #x3 v))", 11),
                "(distinct (bvmul #x3 u) (bvmul #x3 v)) (= u v)",
            ),
            (step("(= u #x1) (= v u) (= v #x1)", -1, 1), "(distinct v u) (distinct v #x1) (= u #x1)"),
        ],
        rejects=[
            (step("(= u v) (= (bvadd u u) (bvadd v v))", Fraction(1, 2)), "not whole"),
            (step("(= u v) (= (bvadd u u) (bvadd v v)) (= u u)", Fraction(1, 2), 1), "not whole"),
            (step("(= u v) (= (bvadd u u) (bvadd v v))", 8), "not the goal"),
            (step("(= #x4 #x0) (= #b01 #b00)", 4), "widths differ"),
            (step("(= u v) (bvule u v)", 1), "not an equation of bit-vectors"),
            (step("(= i j) (= i j)", 1), "not an equation of bit-vectors"),
            (step("(distinct u v) (= u v)", 1), "not an equation of bit-vectors"),
            (step("(= u v) (= u v)", 1, 1), "needs a coefficient"),
        ],
        generate=sum_of_equations,
    ),
    Cases(
        "positional",
        accepts=[(step("w"), "(= (ubv_to_int w) (+ 0 (ite w.0 1 0) (ite w.1 2 0)))")],
        rejects=[(step("i"), "one BitVec argument"), (step("(_ +zero 2 2)"), "one BitVec argument")],
        generate=lambda random: step(fill(random, "{Half}")),
    ),
    Cases(
        "wrap",
        accepts=[(step("((_ int_to_bv 4) i)"), "(= (ubv_to_int ((_ int_to_bv 4) i)) (mod i 16))")],
        rejects=[(step("u"), "not an int_to_bv"), (step("(f i)"), "not an int_to_bv")],
        generate=lambda random: step(
            fill_integer(random, f"((_ int_to_bv {random.randint(1, 3)}) {{Int}})", 0)
        ),
    ),
]
