from fractions import Fraction

from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

fill = Grammar("core linear functions").fill
ASSERTED = [f"({order} {name} {limit})" for name in "ijk" for order in ("<=", "<") for limit in range(1, 6)]


def assumption(random):
    return step(random.choice(ASSERTED))


def resolution(random):
    """Each premise forces one new literal from earlier ones, and the last has none left."""
    atoms = random.sample(["p", "q", "r", "(P i)", "(P j)", "(P k)", "(P 0)"], 6)
    false, true = zip(*(random.sample([atom, f"(not {atom})"], 2) for atom in atoms), strict=True)
    given = random.randint(1, 3)
    premises = [
        " ".join([*random.sample(false[:known], random.randint(1, known)), *true[known : known + 1]])
        for known in range(given, 7)
    ]
    return step(" ".join(false[:given]), premises=premises)


def connective(random):
    form = random.choice(["and {Bool}", "or {Bool}", "=>", "=", "ite {Bool}"])
    return step(fill(random, f"({form} {{Bool}} {{Bool}})"), random.randrange(4))


def distinct(random):
    return fill(random, "(distinct {Int} {Int} {Int}" + " {Int}" * random.randrange(2) + ")")


FAMILY = [
    Cases(
        "assume",
        contract="".join(f"(assert {each})" for each in [*ASSERTED, "(and p q)"]) + "(push) (assert r) (pop)",
        accepts=[(step("(<= i 3)"), "(<= i 3)"), (step("(and p q)"), "(and p q)")],
        rejects=[
            (step("r"), "not an assertion of the contract"),
            (step("p"), "not an assertion of the contract"),
            (step("(and q p)"), "not an assertion of the contract"),
            (step("(not (and p q))"), "not an assertion of the contract"),
            (step("false"), "not an assertion of the contract"),
            (step("(<= ?i 3)"), "not an assertion of the contract"),
            (step("(and p q) r"), "do not fit this rule"),
            (step(""), "do not fit this rule"),
        ],
        generate=assumption,
    ),
    Cases(
        "resolve",
        accepts=[
            (step("", premises=["p", "(not p)"]), ""),
            (step("q r", premises=["p q", "(not p) r"]), "q r"),
            (step("q", premises=["p p false", "(not p) q"]), "q"),
            (step("p (not p)"), "p (not p)"),
            (step("true"), "true"),
            (step("", premises=["false"]), ""),
        ],
        rejects=[
            (step(""), "no conflict"),
            (step("p"), "no conflict"),
            (step("false"), "no conflict"),
            (step("", premises=["p"]), "no conflict"),
            (step("", premises=["p", "p"]), "no conflict"),
            (step("", premises=["true"]), "no conflict"),
            (step("q", premises=["p q", "(not p) r"]), "no conflict"),
            (step("r", premises=["p q", "(not p) r"]), "two literals that are not yet false"),
            (step("", premises=["p (not p)", "p"]), "two literals that are not yet false"),
            (step("", premises=["(P ?i)", "(not (P ?j))"]), "no conflict"),
            (step("i", premises=["false"]), "not a closed formula"),
            (step("$p (not $p)"), "outside its quantifier"),
            (step("p (not p)", 1), "do not fit this rule"),
        ],
        generate=resolution,
    ),
    Cases(
        "modus_ponens",
        accepts=[(step("p q"), "(not p) (not (= p q)) q"), (step("(not p) q"), "p (not (= (not p) q)) q")],
        rejects=[
            (step("i j"), "expected a formula"),
            (step("p i"), "of one sort"),
            (step("p"), "do not fit this rule"),
            (step("p $p"), "outside its quantifier"),
        ],
        generate=lambda random: step(fill(random, "{Bool} {Bool}")),
    ),
    Cases(
        "connective",
        accepts=[
            (step("(and p q)", 1), "(not (and p q)) q"),
            (step("(and p q)", 2), "(and p q) (not p) (not q)"),
            (step("(or p q)", 0), "(or p q) (not p)"),
            (step("(or p q)", 2), "(not (or p q)) p q"),
        ],
        rejects=[
            (step("(and p q)", 3), "from 0 to 2"),
            (step("(or p q)", -1), "from 0 to 2"),
            (step("(=> p q)", 3), "from 0 to 2"),
            (step("(and p q)", Fraction(1, 2)), "one number from 0 to 2"),
            (step("(and p q)", 0, 1), "one number from 0 to 2"),
            (step("(and p q)"), "do not fit this rule"),
            (step("(not (and p q))", 0), "not a connective"),
            (step("(= i j)", 2), "not a connective"),
            (step("(ite p i j)", 0), "not a connective"),
            (step("p", 0), "not a connective"),
        ],
        generate=connective,
    ),
    Cases(
        "branch",
        accepts=[
            (step("(ite p i j)", 0), "(not p) (= (ite p i j) i)"),
            (step("(ite p i j)", 1), "p (= (ite p i j) j)"),
        ],
        rejects=[
            (step("(and p q r)", 0), "not an ite"),
            (step("(not (ite p q r))", 0), "not an ite"),
            (step("(ite p i j)", 2), "from 0 to 1"),
            (step("(ite p i $i)", 0), "outside its quantifier"),
        ],
        generate=lambda random: step(fill(random, "(ite {Bool} {Int} {Int})"), random.randrange(2)),
    ),
    Cases(
        "distinct_pair",
        accepts=[(step("(distinct i j k)", 2, 0), "(not (distinct i j k)) (not (= k i))")],
        rejects=[
            (step("(distinct i j k)", 1, 1), "are the same"),
            (step("(distinct i j k)", 2, -1), "from 0 to 2"),
            (step("(distinct i j k)", 0, 3), "from 0 to 2"),
            (step("(distinct i j k)", 0), "one number from 0 to 2"),
            (step("(distinct i j k)", 0, 1, 2), "one number from 0 to 2"),
            (step("(and p q r)", 0, 1), "not a distinct"),
        ],
        generate=lambda random: step(distinct(random), *random.sample(range(3), 2)),
    ),
    Cases(
        "distinct_all",
        accepts=[(step("(distinct i j k)"), "(distinct i j k) (= i j) (= i k) (= j k)")],
        rejects=[
            (step("(not (distinct i j k))"), "not a distinct"),
            (step("(and p q r)"), "not a distinct"),
            (step("(distinct i j k)", 0), "do not fit this rule"),
        ],
        generate=lambda random: step(distinct(random)),
    ),
]
