from fractions import Fraction

from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

fill = Grammar("core linear").fill
fill_ring = Grammar(
    "",
    Int="i, j, 2, 3, (+ {Int} {Int}), (- {Int} {Int}), (* {Int} {Int}), (f {Int})",
    Real="x, y, 0.5, 2.0, (to_real {Int}), (/ {Real} 2.0), (* {Real} {Real}), (/ {Real} {Real})",
    Word="u, v, #x1, #xD, (bvmul {Word} {Word}), (bvnot {Word}), (bvor {Word} {Word})",
).fill
# Over the placeholders A, B and C.
IDENTITIES = {
    "{Int}": ["(* A (+ B C)) (+ (* C A) (* A B))", "(* (- A B) (+ A B)) (- (* A A) (* B B))"],
    "{Real}": ["(/ (+ A B) 2.0) (+ (* 0.5 B) (/ A 2.0))", "(- A (- B C)) (+ (- C B) A)"],
    "{Word}": [
        "(bvsub A B) (bvadd A (bvnot B) #x1)",
        "(bvshl A #x1) (bvadd A A)",
        "(bvmul A #xF) (bvneg A)",
        "(concat ((_ extract 1 0) A) #b01) (bvadd (bvmul A #x4) #x1)",
        "(concat ((_ extract 2 1) A) #b00) (bvmul A #x4)",  # False: these are not the low bits.
    ],
}


def cycle_of_bounds(random):
    """a <= b + c, b <= ... and back to a. Only the constants and rounding decide whether they clash."""
    sides = [f"(* {random.randint(1, 3)} {name})" for name in random.sample("iijjkx", random.randint(2, 3))]
    literals, weights = [], []
    for low, high in zip(sides, sides[1:] + sides[:1], strict=True):
        order, scale = random.choice(["<=", "<", "="]), random.randint(1, 3)
        offset = random.choice(["0", "0", "1", "(- 1)", "(- 1)", "0.5", "(- 0.5)"])
        left, right = f"(* {scale} {low})", f"(+ (* {scale} {high}) {offset})"
        # Right for an equation only.
        is_backwards = random.random() < (0.5 if order == "=" else 0.15)
        literals.append(f"({order} {right} {left})" if is_backwards else f"({order} {left} {right})")
        weights.append(Fraction(-1 if is_backwards else 1, scale))
    return step(" ".join(literals), *weights)


def identity(random):
    kind = random.choice(list(IDENTITIES))
    sides = random.choice(IDENTITIES[kind])
    return step(sides.translate({ord(name): fill_ring(random, kind) for name in "ABC"}))


def two_numbers(random):
    return fill(random, random.choice(["{Int} {Int}", "{Real} {Real}"]))


FAMILY = [
    Cases(
        "farkas",
        accepts=[
            (step("(<= x 0) (>= (* 2 x) 1)", 2, 1), "(> x 0) (< (* 2 x) 1)"),
            (step("(< x y) (<= y x)", 1, 1), "(>= x y) (> y x)"),
            (step("(= x 1) (<= x 0)", -1, 1), "(distinct x 1) (> x 0)"),
            (step("(< 0 i) (< i 1)", 1, 1), "(>= 0 i) (>= i 1)"),
            (step("(= (* 2 i) 1) (= (* 2 i) 1)", 1, -1), "(distinct (* 2 i) 1) (distinct (* 2 i) 1)"),
            (step("(< 0.0 i) (<= i 0.5)", Fraction(1, 3), Fraction(1, 3)), "(>= 0.0 i) (> i 0.5)"),
        ],
        rejects=[
            (step("(<= x 0) (<= x 1)", 1, -1), "negative coefficient"),
            (step("(<= x y) (<= y x)", 1, 1), "no contradiction"),
            (step("(< 0 x) (< x 1)", 1, 1), "no contradiction"),
            (step("(< 0 (+ i x)) (< (+ i x) 1)", 1, 1), "no contradiction"),
            (step("(< 0 (* i x)) (< (* i x) 1)", 1, 1), "no contradiction"),
            (step("(< 0 (/ i 2)) (< (/ i 2) 1)", 1, 1), "no contradiction"),
            (step("(< 0 i) (< i 2)", 1, 1), "no contradiction"),
            (step("(<= x 0) (>= (* 2 x) 1)", 1, 1), "do not cancel"),
            (step("(<= (/ x 0.0) 0) (>= (/ y 0.0) 1)", 1, 1), "do not cancel"),
            (step("(<= 0 1) (< x y)", 1, 0), "nonzero coefficient"),
            (step("(< x y)", 0), "nonzero coefficient"),
            (step("(< 1 0) (< x y)", 1), "nonzero coefficient"),
            (step("(distinct i i)", 1), "not a bound or an equation"),
            (step("(= u (bvadd u #x1))", -1), "not a bound or an equation"),
            (step("(bvule #x1 #x0)", 1), "not a bound or an equation"),
        ],
        generate=cycle_of_bounds,
        examples=250,
    ),
    Cases(
        "polynomial",
        accepts=[
            (step(sides), f"(= {sides})")
            for sides in [
                "(* (+ i 1) (- i 1)) (- (* i i) 1)",
                "(/ x 4.0) (* 0.25 x)",
                "(to_real (+ i j)) (+ (to_real j) (to_real i))",
                "(bvmul u #x8 #x2) #x0",
                "(bvshl u #x9) #x0",
            ]
        ],
        rejects=[
            *(
                (step(sides), "normal forms differ")
                for sides in [
                    "(+ i 1) i",
                    "(* x (/ y x)) y",
                    "(/ 0.0 0.0) 0.0",
                    "(* 2 (div i 2)) i",
                    "(to_real (to_int x)) x",
                    "(bvmul u #x8) #x0",
                    "(bvshl u v) (bvmul u v)",
                    "(ubv_to_int (bvadd u v)) (+ (ubv_to_int u) (ubv_to_int v))",
                    "(concat ((_ extract 2 1) u) #b00) (bvmul u #x4)",
                    "p q",
                ]
            ),
            (step("i (to_real i)"), "of one sort"),
        ],
        generate=identity,
        examples=150,
    ),
    Cases(
        "antisymmetry",
        accepts=[(step("x y"), "(> x y) (> y x) (= x y)")],
        rejects=[
            (step("i x"), "of one sort"),
            (step("u v"), "Int or Real"),
            (step("x"), "do not fit this rule"),
        ],
        generate=lambda random: step(two_numbers(random)),
    ),
    Cases(
        "euclidean",
        accepts=[
            (step("i j", 0), "(= j 0) (= i (+ (* j (div i j)) (mod i j)))"),
            (step("i j", 1), "(= j 0) (<= 0 (mod i j))"),
            (step("i j", 2), "(<= j 0) (< (mod i j) j)"),
            (step("i 0", 3), "(<= 0 0) (< (+ (mod i 0) 0) 0)"),
        ],
        rejects=[
            (step("x y", 0), r"takes \(Int Int\)"),
            (step("i 2.0", 1), r"takes \(Int Int\)"),
            (step("u v", 0), r"takes \(Int Int\)"),
            (step("i j", 4), "from 0 to 3"),
            (step("i j", -1), "from 0 to 3"),
            (step("i j"), "do not fit this rule"),
        ],
        generate=lambda random: step(fill(random, "{Int} {Int}", 0), random.randrange(4)),
    ),
    Cases(
        "division",
        accepts=[(step("x y"), "(= y 0.0) (= (* y (/ x y)) x)")],
        rejects=[(step("i j"), r"takes \(Real Real\)"), (step("x y", 0), "do not fit this rule")],
        generate=lambda random: step(fill(random, "{Real} {Real}", 0)),
    ),
    Cases(
        "floor",
        accepts=[(step("x", 0), "(<= (to_int x) x)"), (step("x", 1), "(< x (+ (to_int x) 1.0))")],
        rejects=[
            (step("i", 0), r"takes \(Real\)"),
            (step("x", 2), "from 0 to 1"),
            (step("x"), "do not fit this rule"),
        ],
        generate=lambda random: step(fill(random, "{Real}"), random.randrange(2)),
    ),
    Cases(
        "product",
        accepts=[
            (step("i j", 0), "(> 0 i) (> 0 j) (<= 0 (* i j))"),
            (step("x y", 1), "(>= 0 x) (>= 0 y) (< 0 (* x y))"),
        ],
        rejects=[
            (step("i x", 0), "of one sort"),
            (step("u v", 0), "Int or Real"),
            (step("x y", 2), "0 to 1"),
        ],
        generate=lambda random: step(two_numbers(random), random.randrange(2)),
    ),
]
