from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, step

fill = Grammar("core linear datatypes").fill


def some_tester(random):
    forms = [
        "put) {Stack}",
        "empty) {Stack}",
        "put) (put {Int} {Stack})",
        "empty) (put {Int} s)",
        "red) {Color}",
    ]
    return step(fill(random, f"((_ is {random.choice(forms)})"))


def cycle(random):
    length = random.randint(1, 3)
    return step(fill(random, "(put {Int} {Stack}) " * length, 0), *[1] * length)


FAMILY = [
    Cases(
        "selector",
        accepts=[
            (step("(put i s)", 1), "(= (rest (put i s)) s)"),
            (step("(some x)", 0), "(= (held (some x)) x)"),
        ],
        rejects=[
            (step("empty", 0), "there is no case to choose"),
            (step("(put i s)", 2), "from 0 to 1"),
            (step("(put i s)", -1), "from 0 to 1"),
            (step("(rest s)", 0), "not made by a constructor"),
        ],
        generate=lambda random: step(fill(random, "(put {Int} {Stack})"), random.randrange(2)),
    ),
    Cases(
        "tester",
        accepts=[
            (step("((_ is put) (put i s))"), "((_ is put) (put i s))"),
            (step("((_ is red) blue)"), "(not ((_ is red) blue))"),
        ],
        rejects=[
            (step("((_ is put) s)"), "does not test a constructor term"),
            (step("((_ is put) (rest (put i s)))"), "does not test a constructor term"),
            (step("(not ((_ is red) blue))"), "does not test a constructor term"),
            (step("(= red blue)"), "does not test a constructor term"),
        ],
        generate=some_tester,
    ),
    Cases(
        "constructor",
        accepts=[
            (step("((_ is put) s)"), "(not ((_ is put) s)) (= s (put (top s) (rest s)))"),
            (step("((_ is red) hue)"), "(not ((_ is red) hue)) (= hue red)"),
        ],
        rejects=[
            (step("(not ((_ is put) s))"), "not a tester"),
            (step("(top s)"), "not a tester"),
            (step("(put i s)"), "not a tester"),
        ],
        generate=some_tester,
    ),
    Cases(
        "exhaustion",
        accepts=[
            (step("hue"), "((_ is red) hue) ((_ is green) hue) ((_ is blue) hue)"),
            (step("(some c)"), "((_ is none) (some c)) ((_ is some) (some c))"),
        ],
        rejects=[
            (step("c"), "not of a datatype"),
            (step("p"), "not of a datatype"),
            (step("s t"), "do not fit this rule"),
        ],
        generate=lambda random: step(
            fill(random, random.choice(["(ite {Bool} {Stack} s)", "(some {Int})", "{Color}"]), 1)
        ),
    ),
    Cases(
        "acyclicity",
        accepts=[
            (step("(put i s)", 1), "(distinct s (put i s))"),
            (step("(put i s) (put j t)", 1, 1), "(distinct s (put j t)) (distinct t (put i s))"),
        ],
        rejects=[
            (step("", 0), "position of a field"),
            (step("(put i s) (put j t)", 1), "position of a field"),
            (step("(rest s)", 0), "not made by a constructor"),
            (step("(put i s) t", 1, 0), "not made by a constructor"),
            (step("(put i s)", 0), "of one sort"),
            (step("empty", 0), "there is no case to choose"),
        ],
        generate=cycle,
    ),
]
