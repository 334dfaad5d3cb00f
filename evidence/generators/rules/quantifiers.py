from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

# Small sorts, on which Z3 decides every quantifier.
SMALL = {
    "Bool": "p, q, (= {Word} {Word}), (bvule {Word} {Word}), (or {Bool} {Bool}),"
    "(exists ((v (_ BitVec 4))) (bvult {Word} {Word})), (forall ((p Bool)) (= {Bool} {Bool}))",
    "Word": "u, v, #x1, (bvadd {Word} {Word}), (ite {Bool} {Word} {Word})",
}
fill = Grammar("", **SMALL).fill
fill_free = Grammar("", Bool=SMALL["Bool"], Word=SMALL["Word"] + ", ?u, ?v, ?u, ?v").fill
fill_loose = Grammar("", Bool="(R {Int} {Int}), (< {Int} {Int}), p", Int="$i, $j, m, n, k").fill
fill_integer = Grammar("core linear").fill

RECURSIVE = """
(define-fun-rec total ((n Int)) Int (ite (<= n 0) 0 (+ n (total (- n 1)))))
(define-fun-rec up ((n Int)) Int (up (+ n 1)))
(define-funs-rec ((even ((n Int)) Bool) (odd ((n Int)) Bool))
  ((or (<= n 0) (odd (- n 1))) (and (> n 0) (even (- n 1)))))
"""
ALL_P, ALL_R = "(forall ((n Int)) (P n))", "(forall ((m Int) (n Int)) (R m n))"
SOME_R = "(forall ((m Int)) (exists ((n Int)) (R m n)))"


def instance(random):
    return step(fill(random, "(forall ((u (_ BitVec 4)) (q Bool)) (or {Bool} {Bool})) {Word} {Bool}", 2))


def witness(random):
    quantifier = fill_loose(random, "(forall ((m Int) (n Int)) (or {Bool} {Bool}))", 2)
    return step(f"(witness {random.randrange(2)} {quantifier} {fill_integer(random, '{Int} {Int}', 0)})")


def substitution(random):
    return step(
        fill_free(random, "?u {Word} ?v {Word}"), premises=[fill_free(random, "{Bool} (= ?u {Word})")]
    )


def unfolding(random):
    return step(fill_integer(random, random.choice(["(total {Int}) $i", "(odd {Int}) $i (+ $i 1)"]), 0))


FAMILY = [
    Cases(
        "instantiate",
        accepts=[
            (step(f"{ALL_R} i ?j"), f"(not {ALL_R}) (R i ?j)"),
            (step(f"{SOME_R} unP"), f"(not {SOME_R}) (exists ((n Int)) (R unP n))"),
        ],
        rejects=[
            (step(f"{ALL_P} x"), "do not fit the variables"),
            (step("(forall ((n Int)) p) x"), "do not fit the variables"),
            (step(f"{ALL_R} i"), "do not fit the variables"),
            (step(f"{ALL_P} i j"), "do not fit the variables"),
            (step("(exists ((n Int)) (P n)) i"), "not a forall"),
            (step(f"{SOME_R} $i"), "outside its quantifier"),
            (step("(forall ((n Int)) (R n $i)) i"), "outside its quantifier"),
        ],
        generate=instance,
    ),
    Cases(
        "witness",
        accepts=[
            (step("unP"), f"{ALL_P} (not (P unP))"),
            (step("unR.1"), f"{ALL_R} (not (R unR.0 unR.1))"),
            (step("unR.i"), "(forall ((n Int)) (R i n)) (not (R i unR.i))"),
        ],
        rejects=[
            (step("i"), "not a witness"),
            (step(ALL_P), "not a witness"),
            (step("(witness 0 (forall ((n Int)) (R ?i n)))"), "no free variables"),
            (step("(witness 0 (forall ((n Int)) (R $i n)))"), "an argument for each loose variable"),
            (step("(witness 0 (forall ((n Int)) (R $i n)) x)"), "an argument for each loose variable"),
            (step("(witness 0 (forall ((n Int)) (R $i n)) $i)"), "outside its quantifier"),
            (step("(witness 0 (exists ((n Int)) (P n)))"), "needs a variable of a quantifier"),
            (step(f"(witness 1 {ALL_P})"), "needs a variable of a quantifier"),
        ],
        generate=witness,
    ),
    Cases(
        "substitute",
        accepts=[
            (step("?i ?j ?j ?i", premises=["(R ?i ?j) (P ?i)"]), "(R ?j ?i) (P ?j)"),
            (step("?i (f ?i)", premises=["(forall ((n Int)) (R ?i n))"]), "(forall ((n Int)) (R (f ?i) n))"),
            (step("?p (not q)", premises=["(not ?p) ?p"]), "q (not q)"),
        ],
        rejects=[
            (step("i j", premises=["(P i)"]), "only a free variable"),
            (step("unP j", premises=["(P unP)"]), "only a free variable"),
            (step("(not ?p) q", premises=["(not ?p)"]), "only a free variable"),
            (step("?i $i", premises=["(exists ((n Int)) (< ?i n))"]), "only by a closed term"),
            (step("?i x", premises=["(= ?i ?i)"]), "cannot stand for"),
            (step("?i", premises=["(P ?i)"]), "pairs of terms"),
            (step("?i j", premises=["(P ?i)", "p"]), "one premise, and pairs of terms"),
            (step("?i j"), "do not fit this rule"),
        ],
        generate=substitution,
    ),
    Cases(
        "unfold",
        contract=RECURSIVE,
        accepts=[
            (
                step("(total i) $i"),
                "(not (forall ((n Int)) (or (<= n 0) (and (<= 0 n) (< (- n 1) n)))))"
                "(= (total i) (ite (<= i 0) 0 (+ i (total (- i 1)))))",
            ),
            (
                step("(up i) (- $i)"),
                "(not (forall ((n Int)) (and (<= 0 (- n)) (< (- (+ n 1)) (- n))))) (= (up i) (up (+ i 1)))",
            ),
        ],
        rejects=[
            (step("(f i) $i"), "no recursive definition"),
            (step("(+ i 1) $i"), "not a call"),
            (step("(up i)"), "needs a measure"),
            (step("(even i) $i"), "needs a measure"),
            (step("(even i) $i s"), "different kinds"),
            (step("(up i) ?i"), "only its function's parameters"),
            (step("(up i) $j"), "only its function's parameters"),
            (step("(up i) $p"), "at another sort"),
            (step("(up $i) $i"), "not a closed formula"),
        ],
        generate=unfolding,
    ),
]
