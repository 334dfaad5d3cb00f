from fractions import Fraction

from evidence.generators.rules.strings import CONTRACT, fill, one_of
from evidence.generators.steps import Cases, step

RESTATED = {
    "(str.contains {Text} {Text})": 2,
    "(str.prefixof {Text} {Text})": 2,
    "(str.suffixof {Text} {Text})": 2,
    "(str.to_int {Text})": 2,
    "(str.from_int {Number})": 2,
    "(str.in_re {Text} (str.to_re {Text}))": 2,
    "(str.in_re {Text} (re.comp {Regex}))": 2,
    "(str.in_re {Text} (re.inter {Regex} {Regex}))": 3,
    "(str.in_re {Text} (re.union {Regex} (str.to_re {Text}) {Regex}))": 4,
    "(str.in_re {Text} (re.++ {Regex} (str.to_re {Text}) {Regex}))": 2,
}
AS, DIGIT = '(re.* (str.to_re "a"))', '(re.range "0" "9")'
LAST = '(str.to_re "\\u{2FFFF}")'
ANY_TWO = "((_ re.loop 2 2) re.allchar)"


def memberships(random):
    forms = random.choices(["(str.in_re A {Regex})", "(not (str.in_re A {Regex}))"], k=random.randint(1, 3))
    return step(fill(random, " ".join(forms), random.randint(1, 3)))


def _letter_class(random):
    low, high = sorted(random.choices([0, 48, 49, 97, 98, 0x2FFFF], k=2))
    return step(fill(random, "{Text} {Int}"), random.randrange(3), random.randrange(3), low, high)


FAMILY = [
    Cases(
        "derivatives",
        contract=CONTRACT + "(declare-const E RegLan)",
        accepts=[
            (step("(not (str.in_re A re.all))"), "(str.in_re A re.all)"),
            (
                step(f"(str.in_re A {AS}) (str.in_re A (re.+ {DIGIT}))"),
                f"(not (str.in_re A {AS})) (not (str.in_re A (re.+ {DIGIT})))",
            ),
            (
                step(f"(str.in_re A (re.++ {AS} {AS})) (not (str.in_re A {AS}))"),
                f"(not (str.in_re A (re.++ {AS} {AS}))) (str.in_re A {AS})",
            ),
        ],
        rejects=[
            (step(f"(str.in_re A {AS}) (str.in_re A (re.* {DIGIT}))"), "some word fits them all"),
            (step(f"(not (str.in_re A {AS}))"), "some word fits them all"),
            (step(f"(str.in_re A {LAST})"), "some word fits them all"),
            (
                step('(str.in_re A re.allchar) (not (str.in_re A (re.range "\\u{0}" "\\u{2FFFE}")))'),
                "some word fits them all",
            ),
            (
                step(f"(str.in_re A (re.++ {AS} {DIGIT})) (not (str.in_re A (re.++ {AS} {LAST})))"),
                "fits them all",
            ),
            (step(f"(str.in_re A {AS}) (not (str.in_re B {AS}))"), "of different words"),
            (step("(str.in_re A (str.to_re B))"), "depends on B"),
            (step("(str.in_re A E)"), "depends on E"),
            (step("(str.in_re A (str.to_re (str.from_int (div 1 0))))"), "open"),
            (step("(str.in_re A (str.to_re (str.from_int $i)))"), "expected memberships"),
            (step("(str.in_re A re.none) p"), "expected memberships"),
            (step(""), "do not fit this rule"),
        ],
        generate=memberships,
    ),
    Cases(
        "regular_form",
        contract=CONTRACT,
        accepts=[
            (
                step("(str.prefixof A B)", 0),
                "(not (str.prefixof A B)) (str.in_re B (re.++ (str.to_re A) re.all))",
            ),
            (step("(str.in_re A (str.to_re B))", 1), "(str.in_re A (str.to_re B)) (not (= A B))"),
        ],
        rejects=[
            (step(f"(str.in_re A {AS})", 0), "no case to choose"),
            (step("(not (str.contains A B))", 0), "no case to choose"),
            (step("(seq.contains L M)", 0), "but got"),
            (step("(str.contains A B)", 2), "from 0 to 1"),
            (step(f"(str.in_re (str.at A $i) (re.++ {AS} {AS}))", 0), "outside its quantifier"),
        ],
        generate=one_of(RESTATED),
    ),
    Cases(
        "joined_membership",
        contract=CONTRACT,
        accepts=[
            (
                step(f"(str.++ A B) {AS} {DIGIT}"),
                f"(not (str.in_re A {AS})) (not (str.in_re B {DIGIT}))"
                f"(str.in_re (str.++ A B) (re.++ {AS} {DIGIT}))",
            )
        ],
        rejects=[
            (step(f"(str.++ A B C) {AS} {AS}"), "needs one expression"),
            (step(f"(str.++ A B) {AS} {AS} {AS}"), "needs one expression"),
            (step(f"(str.replace A B C) {AS} {AS} {AS}"), "needs one expression"),
            (step(f"(seq.++ L M) {AS} {AS}"), "but got"),
        ],
        generate=lambda random: step(fill(random, "(str.++ {Text} {Text}) {Regex} {Regex}")),
    ),
    Cases(
        "length_class",
        contract=CONTRACT,
        accepts=[
            (step("A", 0, 2, 0), f"(not (<= 2 (str.len A))) (str.in_re A (re.++ {ANY_TWO} re.all))"),
            (step("A", 1, 2, 0), "(not (<= (str.len A) 2)) (str.in_re A ((_ re.loop 0 2) re.allchar))"),
            (
                step("A", 2, 2, 1),
                f"(not (= (mod (str.len A) 2) 2)) (str.in_re A (re.++ {ANY_TWO} (re.* {ANY_TWO})))",
            ),
        ],
        rejects=[
            (step("A", 2, 0, -1), "expected 3 natural numbers"),
            (step("A", 1, -1, 0), "expected 3 natural numbers"),
            (step("A", 0, Fraction(1, 2), 0), "expected 3 natural numbers"),
            (step("A", 0, 1), "expected 3 natural numbers"),
            (step("A", 3, 1, 1), "from 0 to 2"),
            (step("L", 0, 1, 1), "but got"),
        ],
        generate=lambda random: step(fill(random, "{Text}"), *random.choices(range(3), k=3)),
    ),
    Cases(
        "letter_class",
        contract=CONTRACT,
        accepts=[
            (
                step("A i", 2, 2, 48, 57),
                "(not (<= 48 (code_at A i))) (not (<= (code_at A i) 57)) (not (= (+ i 3) (str.len A)))"
                f"(str.in_re A (re.++ re.all {DIGIT} {ANY_TWO}))",
            ),
            (
                step("A i", 1, 2, 0x2FFFF, 0x2FFFF),
                "(not (<= 196607 (code_at A i))) (not (<= (code_at A i) 196607)) (not (= i 2))"
                f'(str.in_re A (re.++ {ANY_TWO} (re.range "\\u{{2FFFF}}" "\\u{{2FFFF}}") re.all))',
            ),
        ],
        rejects=[
            (step("A i", 0, 0, -1, 57), "expected 4 natural numbers"),
            (step("A i", 1, -1, 48, 57), "expected 4 natural numbers"),
            (step("A i", 0, 0, 57, 48), "not a range of code points"),
            (step("A i", 0, 0, 0, 0x30000), "not a range of code points"),
            (step("A i", 3, 0, 48, 57), "from 0 to 2"),
            (step("L i", 0, 0, 48, 57), "but got"),
        ],
        generate=_letter_class,
    ),
]
