import re

from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

fill = Grammar("core linear functions words arrays datatypes").fill
fill_partial = Grammar("core linear nonlinear words arrays datatypes binders").fill
CONSTANTS = {"i": "0", "j": "2", "k": "(- 1)", "x": "0.0", "y": "1.5", "u": "#x0", "v": "#xB", "s": "empty"}
PINNED = "(store ((as const (Array (Option U) Int)) 0) (as none (Option U)) 1)"


def alike(count):
    def generate(random):
        kind = random.choice(["{Int}", "{Bool}", "{Word}", "{Stack}", "{Array}"])
        return step(fill(random, " ".join([kind] * count)))

    return generate


def congruence(random):
    head, args = random.choice(
        [
            ("g", "{Int} {Int}"),
            ("div", "{Int} {Int}"),
            ("store", "{Array} {Int} {Int}"),
            ("ite", "{Bool} {Word} {Word}"),
            ("rest", "{Stack}"),
            ("=>", "{Bool} {Bool}"),
        ]
    )
    return step(fill(random, f"({head} {args}) {args}", 0))


def ground_formula(random):
    forms = ["{Bool}", "{Bool}", "{Bool}", "(<= (mod {Int} i) j)", "(< (top {Stack}) (div j {Int}))"]
    formula = fill_partial(random, random.choice(forms), 2)
    bindings = "".join(f"({name} {value})" for name, value in CONSTANTS.items())
    closed = re.sub(r"(?<![(\w])[pqr]\b", lambda _: random.choice(["true", "false"]), formula)
    # Near misses turn one truth value into the other.
    return step(f"(let ({bindings}) (= {closed} {random.choice(['true', 'false'])}))")


FAMILY = [
    Cases(
        "reflexivity",
        accepts=[(step("(f ?i)"), "(= (f ?i) (f ?i))")],
        rejects=[(step("$i"), "outside its quantifier"), (step("i j"), "do not fit this rule")],
        generate=alike(1),
    ),
    Cases(
        "symmetry",
        accepts=[(step("c d"), "(not (= c d)) (= d c)")],
        rejects=[
            (step("i x"), "of one sort"),
            (step("u w"), "of one sort"),
            (step("i"), "do not fit this rule"),
        ],
        generate=alike(2),
    ),
    Cases(
        "transitivity",
        accepts=[(step("i j k 0"), "(not (= i j)) (not (= j k)) (not (= k 0)) (= i 0)")],
        rejects=[
            (step("i"), "no link"),
            (step(""), "do not fit this rule"),
            (step("i x j"), "of one sort"),
            (step("i $i j"), "outside its quantifier"),
        ],
        generate=alike(4),
    ),
    Cases(
        "congruence",
        accepts=[
            (step("(g i j) j k"), "(not (= i j)) (not (= j k)) (= (g i j) (g j k))"),
            (step("(g i j) i k"), "(not (= j k)) (= (g i j) (g i k))"),
            (step("(not p) (not q)"), "(not (= p (not q))) (= (not p) q)"),
            (step("unR.i j"), "(not (= i j)) (= unR.i unR.j)"),
        ],
        rejects=[
            (step("(forall ((n Int)) p) q"), "not a function"),
            (step("(forall ((n Int)) (P n)) (P $i)"), "not a function"),
            (step("(g i j) k"), "number of arguments differs"),
            (step("(+ i j) i j k"), "number of arguments differs"),
            (step("(<= i j) x y"), "of one sort"),
            (step("(f i) $i"), "outside its quantifier"),
        ],
        generate=congruence,
    ),
    Cases(
        "evaluate",
        accepts=[
            (step(formula), formula)
            for formula in [
                "(= (div (- 7) 2) (- 4))",
                "(= (bvudiv #x7 #x0) #xF)",
                "(or true (= (div 1 0) i))",
                "(forall ((n (_ BitVec 4))) (bvule n #xF))",
                "(distinct (put 1 empty) empty)",
            ]
        ],
        rejects=[
            (step("(< 2 1)"), "is false"),
            (step("(= (div 1 0) 0)"), "division by zero open"),
            (step("(= (mod 1 0) 1)"), "division by zero open"),
            (step("(distinct (/ 0.0 0.0) 1.0)"), "division by zero open"),
            (step("(= (top empty) 0)"), "another constructor's value open"),
            (step("(= (fp.min (_ +zero 2 2) (_ -zero 2 2)) (_ +zero 2 2))"), "opposite sign open"),
            (step("(forall ((m U) (n U)) (= m n))"), "size of the sort U"),
            (step(f"(distinct {PINNED} ((as const (Array (Option U) Int)) 1))"), "size of the sort U"),
            (step("(forall ((n Int)) (< n 5000))"), "too many cases to try"),
            (step("(= i 0)"), "depends on i"),
            (step("(= ?i 0)"), "depends on a variable"),
            (step("(= unP 0)"), "depends on a witness"),
            (step("(= $i 0)"), "not a closed formula"),
            (step("1"), "not a closed formula"),
        ],
        generate=ground_formula,
    ),
]
