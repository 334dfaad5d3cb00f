from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

fill = Grammar("core linear arrays").fill
ZEROS = "((as const (Array Int Int)) 0)"

FAMILY = [
    Cases(
        "read_written",
        accepts=[(step("(store a i j)"), "(= (select (store a i j) i) j)")],
        rejects=[
            (step("a"), "not a store"),
            (step("(ite p a b)"), "not a store"),
            (step(""), "do not fit this rule"),
        ],
        generate=lambda random: step(fill(random, "(store {Array} {Int} {Int})")),
    ),
    Cases(
        "read_other",
        accepts=[(step("(store a i j) k"), "(= i k) (= (select (store a i j) k) (select a k))")],
        rejects=[
            (step("(ite p a b) k"), "not a store"),
            (step("(store a i j) x"), "but got"),
            (step("(store a i j) $i"), "outside its quantifier"),
        ],
        generate=lambda random: step(fill(random, "(store {Array} {Int} {Int}) {Int}")),
    ),
    Cases(
        "read_constant",
        accepts=[(step(f"{ZEROS} i"), f"(= (select {ZEROS} i) 0)")],
        rejects=[
            (step(f"(store {ZEROS} j 1) i"), "not a constant array"),
            (step("a i"), "not a constant array"),
            (step(f"{ZEROS} p"), "but got"),
        ],
        generate=lambda random: step(fill(random, "((as const (Array Int Int)) {Int}) {Int}")),
    ),
    Cases(
        "extensionality",
        contract="(declare-const e (Array Int Bool))",
        accepts=[
            (step("a b"), "(not (forall ((n Int)) (= (select a n) (select b n)))) (= a b)"),
            (step("e e"), "(not (forall ((n Int)) (= (select e n) (select e n)))) (= e e)"),
        ],
        rejects=[
            (step("i j"), "not an array"),
            (step("a i"), "an array and an index"),
            (step("a ((as const (Array Real Int)) 0)"), "but got"),
            (step("(store a $i 0) b"), "outside its quantifier"),
            (step("$a b"), "at another sort"),
        ],
        generate=lambda random: step(fill(random, random.choice(["{Array} {Array}", "{Flags} {Flags}"]))),
    ),
]
