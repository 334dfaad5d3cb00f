"""Random SMT-LIB text over the declarations in `language`."""

import re

# By theory and then by kind of term. Forms are parted by commas, and {Kind} stands for a term.
THEORIES = {
    "core": {
        "Bool": "p, q, r, true, false, (not {Bool}), (and {Bool} {Bool}), (or {Bool} {Bool} {Bool}),"
        "(=> {Bool} {Bool} {Bool}), (xor {Bool} {Bool} {Bool}), (= {Bool} {Bool}),"
        "(ite {Bool} {Bool} {Bool}), (distinct {Bool} {Bool}), (= {Bool} {Bool} {Bool})",
    },
    "linear": {
        "Bool": "(<= {Int} {Int}), (< {Int} {Int} {Int}), (= {Int} {Int}), (distinct {Int} {Int} {Int}),"
        "(>= {Real} {Real}), (> {Real} {Real}), (= {Real} {Real})",
        "Int": "i, j, k, 0, 1, 2, 7, (- 3), (+ {Int} {Int}), (- {Int} {Int} {Int}), (- {Int}), (* 3 {Int}),"
        "(abs {Int}), (ite {Bool} {Int} {Int})",
        "Real": "x, y, 0.0, 0.5, 2.0, (- 1.25), (+ {Real} {Real}), (- {Real} {Real}), (/ {Real} 3.0),"
        "(to_real {Int}), (ite {Bool} {Real} {Real})",
    },
    "nonlinear": {
        "Bool": "(is_int {Real}), ((_ divisible 3) {Int})",
        "Int": "(* {Int} {Int}), (div {Int} {Int}), (mod {Int} {Int}), (to_int {Real})",
        "Real": "(* {Real} {Real}), (/ {Real} {Real})",
    },
    "functions": {"Bool": "(P {Int}), (R {Int} {Int})", "Int": "(f {Int}), (g {Int} {Int})"},
    "words": {
        "Bool": "(= {Word} {Word}), (bvult {Word} {Word}), (bvsle {Word} {Word}), (bvsaddo {Word} {Word})",
        "Word": "u, v, #x0, #x1, #x8, #xD, (bvnot {Word}), (bvneg {Word}), (bvand {Word} {Word}),"
        "(bvor {Word} {Word}), (bvxor {Word} {Word} {Word}), (bvadd {Word} {Word}), (bvsub {Word} {Word}),"
        "(bvmul {Word} {Word}), (bvudiv {Word} {Word}), (bvurem {Word} {Word}), (bvsmod {Word} {Word}),"
        "(bvshl {Word} {Word}), (bvlshr {Word} {Word}), (bvashr {Word} {Word}), (concat {Half} {Half}),"
        "((_ sign_extend 2) {Half}), ((_ rotate_left 1) {Word}), (ite {Bool} {Word} {Word})",
        "Half": "w, z, #b10, ((_ extract 2 1) {Word}), ((_ extract 1 0) {Word})",
    },
    "conversions": {"Int": "(ubv_to_int {Word}), (sbv_to_int {Half})", "Word": "((_ int_to_bv 4) {Int})"},
    "arrays": {
        "Bool": "(= {Array} {Array}), (= {Flags} {Flags}), (select {Flags} {Bool})",
        "Int": "(select {Array} {Int})",
        "Array": "a, b, (store {Array} {Int} {Int}), ((as const (Array Int Int)) {Int})",
        "Flags": "((as const (Array Bool Bool)) false), ((as const (Array Bool Bool)) true),"
        "(store {Flags} {Bool} {Bool}), (store (store {Flags} true {Bool}) false {Bool})",
    },
    "datatypes": {
        "Bool": "((_ is put) {Stack}), (= {Stack} {Stack}), (= {Color} {Color}), (= {Maybe} {Maybe})",
        "Int": "(top {Stack}), (held {Maybe}), (match {Stack} ((empty {Int}) ((put i s) {Int}))),"
        "(match {Color} ((red {Int}) (other {Int})))",
        "Stack": "s, t, empty, (put {Int} {Stack}), (put {Int} {Stack}), (rest {Stack})",
        "Color": "hue, red, green, blue, (ite {Bool} {Color} {Color})",
        "Maybe": "(as none (Option Int)), (some {Int})",
    },
    # The bound names hide declared ones, so that bodies use them.
    "binders": {
        "Bool": "(forall ((p Bool)) {Bool}), (exists ((q Bool) (r Bool)) {Bool}),"
        "(let ((p {Bool}) (q {Bool})) {Bool})",
    },
    "quantifiers": {
        "Bool": "(forall ((i Int)) {Bool}), (exists ((j Int) (x Real)) {Bool}), (let ((j {Int})) {Bool})"
    },
    "strings": {
        "Bool": "(str.< {Text} {Text}), (str.contains {Text} {Text}), (str.in_re {Text} {Regex})",
        "Int": "(str.len {Text}), (str.indexof {Text} {Text} {Int}), (str.to_int {Text})",
        "Text": r'"", "a""b", "\u{5c}u0041", "é;|", "\u{0}\u{2FFFF}", (_ char #x41), (str.++ {Text} {Text}),'
        "(str.substr {Text} {Int} {Int}), (str.replace_re {Text} {Regex} {Text}), (str.from_int {Int})",
        "Regex": "re.none, re.allchar, (str.to_re {Text}), (re.* {Regex}), (re.diff {Regex} {Regex}),"
        "((_ re.loop 1 3) {Regex}), ((_ re.^ 2) {Regex}), (re.range {Text} {Text})",
    },
    "floats": {
        "Bool": "(fp.gt {Float} {Float}), (fp.isNaN {Float})",
        "Real": "(fp.to_real {Float})",
        "Word": "((_ fp.to_sbv 4) {Mode} {Float})",
        "Float": "(_ NaN 2 2), (_ -oo 2 2), (_ +zero 2 2), (fp #b1 {Half} #b0), ((_ to_fp 2 2) {Word}),"
        "((_ to_fp 2 2) {Mode} {Real}), ((_ to_fp_unsigned 2 2) {Mode} {Word}), (fp.min {Float} {Float}),"
        "(fp.fma {Mode} {Float} {Float} {Float})",
        "Mode": "RNE, roundTowardZero",
    },
}
_HOLE = re.compile(r"(?<!\\u)\{(\w+)\}")


class Grammar:
    def __init__(self, theories, **more):
        self._forms = {}
        for theory in [*(THEORIES[name] for name in theories.split()), more]:
            for kind, forms in theory.items():
                self._forms.setdefault(kind, []).extend(form.strip() for form in forms.split(","))

    def fill(self, random, text, depth=1):
        """`text` with a term at most `depth` deep for each {Kind}."""

        def term(hole):
            forms = self._forms[hole[1]]
            leaves = [form for form in forms if not _HOLE.search(form)]
            is_leaf = depth == 0 or random.random() < 0.2
            return self.fill(random, random.choice(leaves if is_leaf else forms), depth - 1)

        return _HOLE.sub(term, text)
