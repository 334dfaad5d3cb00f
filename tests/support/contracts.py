"""The smallest contracts of each verdict."""

X = "(declare-const x Int)\n"
HOLDS = X + "(assert (> x 1))\n(assert (not (> x 0)))\n(check-sat)\n"
FAILS = X + "(assert (> x -1))\n(assert (not (> x 0)))\n(check-sat)\n"
VACUOUS = X + "(assert (> x x))\n(assert (not (> x 0)))\n(check-sat)\n"
# Too hard for any solver: the least solution has 16 digits.
HARD = (
    "(declare-const a Int)(declare-const b Int)(declare-const c Int)\n"
    "(assert (= (+ (* a a a) (* b b b) (* c c c)) 33))\n(check-sat)\n"
)
DOUBLE = "# @kern:ensures result == 2 * x\ndef double(x: int) -> int:\n    return x + x\n"
