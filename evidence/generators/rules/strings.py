from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

CONTRACT = """
(declare-const A String) (declare-const B String) (declare-const C String)
(declare-const L (Seq Int)) (declare-const M (Seq Int))
(declare-fun code_at (String Int) Int) (declare-fun count_of (String String) Int)
(declare-fun count_in ((Seq Int) (Seq Int)) Int)
"""
fill = Grammar(
    "",
    Int="i, j, 0, 1, 2, (- 1), (+ {Int} {Int}), (str.len {Text})",
    Number="i, (+ i 8), (* 11 j), (+ i 196606), (+ i 48)",
    Text='A, B, C, A, B, "", "a", "ab", "0", "19", (str.++ {Text} {Text}), (str.substr {Text} {Int} {Int})',
    Items="L, M, (as seq.empty (Seq Int)), (seq.unit {Int}), (seq.++ {Items} {Items})",
    Regex='re.none, re.all, re.allchar, (str.to_re "a"), (str.to_re "ab"), (str.to_re ""),'
    '(re.range "a" "b"), (re.range "0" "9"), (re.range "b" "a"), (re.* {Regex}), (re.+ {Regex}),'
    "(re.opt {Regex}), (re.comp {Regex}), ((_ re.loop 1 2) {Regex}), ((_ re.loop 0 2) {Regex}),"
    "(re.++ {Regex} {Regex}), (re.union {Regex} {Regex}), (re.inter {Regex} {Regex})",
).fill
# Terms with how many clauses each has. In a form, @ is any word of one sort.
DEFINED = {
    "(str.len @)": 1,
    "(str.++ @ @ @)": 1,
    "(seq.unit {Int})": 2,
    "(str.substr @ {Int} {Int})": 6,
    "(str.at @ {Int})": 6,
    "(str.prefixof @ @)": 1,
    "(str.suffixof @ @)": 1,
    "(str.contains @ @)": 1,
    "(str.indexof @ @ {Int})": 5,
    "(str.replace @ @ @)": 2,
    "(str.replace_all @ @ @)": 3,
    "(str.replace_re {Text} {Regex} {Text})": 2,
    "(str.replace_re_all {Text} {Regex} {Text})": 1,
    "(count_of A {Text})": 2,
    "(count_of (str.++ {Text} {Text}) {Text})": 3,
    "(count_in (seq.unit {Int}) (seq.unit {Int}))": 4,
    "(count_in (seq.unit {Int}) L)": 4,
    "(code_at {Text} {Int})": 4,
    "(str.to_code {Text})": 2,
    "(str.from_code {Number})": 3,
    "(str.is_digit {Text})": 1,
    "(str.to_int {Text})": 2,
    "(str.from_int {Number})": 2,
    "(str.<= {Text} {Text})": 1,
    "(str.< {Text} {Text})": 2,
}
UNFOLDED = {
    "(str.substr @ {Int} {Int})": 1,
    "(str.at @ {Int})": 1,
    "(str.replace_all @ @ @)": 1,
    "(str.to_int {Text})": 4,
    "(str.from_int {Number})": 2,
}


def words(random, form):
    return fill(random, form.replace("@", random.choice(["{Text}", "{Text}", "{Items}"])))


def one_of(forms):
    def generate(random):
        form = random.choice(list(forms))
        return step(words(random, form), random.randrange(forms[form]))

    return generate


def _shared_item(random):
    inside, (first, second) = fill(random, "{Int}", 0), random.choice(["AB", "LM", ['"ab"', "A"]])
    return random.choice(
        [
            step(f"(str.++ {first} {second}) {inside} {inside}", 0),
            step(f"(str.++ {first} {second} {first}) {inside} (+ (str.len {first}) {inside})", 1),
            step(f"(str.substr {first} i j) {inside} (+ i {inside})", 0),
            step(words(random, "(str.at @ {Int}) {Int} {Int}"), 0),
            step(words(random, "(str.++ @ @ @) {Int} {Int}"), random.randrange(3)),
        ]
    )


def _regrouping(random):
    first, second, third = (fill(random, "{Text}") for _ in range(3))
    last = random.choice([f"(str.++ {second} {third})"] * 3 + [f"(str.++ {third} {second})", second])
    return step(f'(str.++ (str.++ {first} {second}) "" {third} "a" "b") (str.++ {first} {last} "ab")')


FAMILY = [
    Cases(
        "string_definition",
        contract=CONTRACT,
        accepts=[
            (step('(str.++ A "ab")', 0), '(= (str.len (str.++ A "ab")) (+ (str.len A) 2))'),
            (step("(seq.unit i)", 1), "(= (seq.nth (seq.unit i) 0) i)"),
            (step("(seq.extract L i j)", 2), "(<= 0 i) (= (seq.len (seq.extract L i j)) 0)"),
            (step("(str.replace A B C)", 0), "(str.contains A B) (= (str.replace A B C) A)"),
        ],
        rejects=[
            (step("A", 0), "no case to choose"),
            (step("(seq.nth L i)", 0), "no case to choose"),
            (step("(+ i j)", 0), "no case to choose"),
            (step("(count_of A B)", 2), "from 0 to 1"),
            (step("(str.len A)", -1), "from 0 to 0"),
            (step("(str.len A)"), "do not fit this rule"),
            (step("(str.< (str.at A $i) B)", 0), "outside its quantifier"),
        ],
        generate=one_of(DEFINED),
    ),
    Cases(
        "string_unfolding",
        contract=CONTRACT,
        accepts=[
            (
                step("(str.from_int i)", 0),
                "(not (<= 0 i 9)) (= (str.from_int i) (str.from_code (+ 48 (mod i 10))))",
            )
        ],
        rejects=[
            (step("(str.replace A B C)", 0), "no case to choose"),
            (step("(str.to_code A)", 0), "no case to choose"),
            (step("(str.to_int A)", 4), "from 0 to 3"),
            (step("(str.from_int $i)", 0), "outside its quantifier"),
        ],
        generate=one_of(UNFOLDED),
    ),
    Cases(
        "shared_item",
        contract=CONTRACT,
        accepts=[
            (
                step('(str.++ "ab" A) i j', 1),
                "(not (<= 0 i)) (<= (str.len A) i) (not (= j (+ 2 i)))"
                '(= (code_at A i) (code_at (str.++ "ab" A) j))',
            ),
            (
                step("(seq.at L k) i j", 0),
                "(not (<= 0 i)) (<= (seq.len (seq.at L k)) i) (not (= j (+ k i)))"
                "(= (seq.nth (seq.at L k) i) (seq.nth L j))",
            ),
        ],
        rejects=[
            (step("(str.replace A B C) i j", 0), "or a substring"),
            (step("(+ i j) i j", 0), "or a substring"),
            (step("(str.++ A B) i j", 2), "from 0 to 1"),
            (step("(str.++ A B) i j", -1), "from 0 to 1"),
            (step("(str.substr A i j) i j", 1), "from 0 to 0"),
            (step("(str.++ A B) x j", 0), "but got"),
        ],
        generate=_shared_item,
    ),
    Cases(
        "first_occurrence",
        contract=CONTRACT,
        accepts=[
            (
                step("(str.indexof A B i) j"),
                "(not (<= 0 i j (str.len A))) (not (= (str.substr A j (str.len B)) B))"
                "(<= 0 (str.indexof A B i) j)",
            )
        ],
        rejects=[
            (step("(str.replace A B C) j"), "not an indexof"),
            (step("(str.indexof A B i) x"), "but got"),
            (step("(str.indexof A B i) $i"), "outside its quantifier"),
        ],
        generate=lambda random: step(words(random, "(str.indexof @ @ {Int}) {Int}")),
    ),
    Cases(
        "string_extensionality",
        contract=CONTRACT,
        accepts=[
            (
                step("L M"),
                "(not (= (seq.len L) (seq.len M))) (not (forall ((n Int))"
                " (or (< n 0) (<= (seq.len L) n) (= (seq.nth L n) (seq.nth M n))))) (= L M)",
            )
        ],
        rejects=[
            (step("a b"), "a Seq and an index"),
            (step("A L"), "but got"),
            (step("(str.at A $i) B"), "outside its quantifier"),
        ],
        generate=lambda random: step(words(random, "@ @")),
    ),
    Cases(
        "regrouping",
        contract=CONTRACT,
        accepts=[
            (
                step('(str.++ (str.++ A "a") "b") (str.++ A "ab")'),
                '(= (str.++ (str.++ A "a") "b") (str.++ A "ab"))',
            ),
            (step("(seq.++ L (as seq.empty (Seq Int))) L"), "(= (seq.++ L (as seq.empty (Seq Int))) L)"),
        ],
        rejects=[
            (step("(str.++ A B) (str.++ B A)"), "the pieces differ"),
            (step("(str.++ A A) A"), "the pieces differ"),
            (step('(str.++ A "ab") (str.++ A "ba")'), "the pieces differ"),
            (step('(str.++ A "A") (str.++ A A)'), "the pieces differ"),
            (step('"" (as seq.empty (Seq Int))'), "but got"),
        ],
        generate=_regrouping,
    ),
    Cases(
        "cancellation",
        contract=CONTRACT,
        accepts=[
            (
                step('(str.++ A B) (str.++ "a" C)', 1),
                '(not (= (str.++ A B) (str.++ "a" C))) (not (= (str.len A) 1)) (= B C)',
            )
        ],
        rejects=[
            (step("(str.++ A B C) (str.++ A B)", 1), "concatenation of two"),
            (step("(str.++ A B) C", 0), "concatenation of two"),
            (step("(+ i j) (+ j i)", 0), "concatenation of two"),
            (step("(str.++ A B) (str.++ B A)", 2), "from 0 to 1"),
            (step("(str.++ A B) (seq.++ L M)", 0), "but got"),
        ],
        generate=lambda random: step(words(random, "(str.++ @ @) (str.++ @ @)"), random.randrange(2)),
    ),
]
