from evidence.generators.steps import Cases, step

FORMS = [
    *(
        f"({op} {{0}} {{1}})"
        for op in ("=", "bvule", "bvsle", "bvadd", "bvsub", "bvmul", "bvudiv", "bvurem", "concat")
    ),
    *(
        "(bvneg {0})",
        "(bvnot {0})",
        "((_ sign_extend 2) {0})",
        "((_ extract 1 1) {0})",
        "((_ extract 1 0) {0})",
    ),
    *("(bvadd {0} {1} {0})", "(ite (bvule {0} {1}) {1} {0})", "(bvshl {0} {2})", "(bvlshr {0} {2})", "{2}"),
]
HALVES = ["w", "z", "(bvand w z)", "(bvxor w z)", "(bvor w #b01)", "#b00", "#b01", "#b10", "#b11"]


def half_words(random):
    return step(random.choice(FORMS).format(*random.sample(HALVES, 2), random.choice(HALVES[-4:])))


FAMILY = [
    Cases(
        "word_range",
        accepts=[(step("w"), "(and (<= 0 (ubv_to_int w)) (< (ubv_to_int w) 4))")],
        rejects=[(step("i"), "one BitVec argument"), (step("(_ +zero 2 2)"), "one BitVec argument")],
        generate=lambda random: step("(concat {} {})".format(*random.sample(HALVES, 2))),
    ),
    Cases(
        "word_value",
        accepts=[
            (step("(bvule w z)"), "(= (bvule w z) (<= (ubv_to_int w) (ubv_to_int z)))"),
            (step("(bvadd w z)"), "(= (ubv_to_int (bvadd w z)) (mod (+ (ubv_to_int w) (ubv_to_int z)) 4))"),
        ],
        rejects=[
            (step("w"), "no meaning in integers alone"),
            (step("(bvand w z)"), "no meaning in integers alone"),
            (step("(bvshl w z)"), "no meaning in integers alone"),
            (step("(bvashr w #b01)"), "no meaning in integers alone"),
            (step("(= i j)"), "one BitVec argument"),
            (step("(ite p i j)"), "one BitVec argument"),
            (step("w.0"), "one BitVec argument"),
        ],
        generate=half_words,
    ),
]
