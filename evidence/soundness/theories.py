"""The shared grammar, widened to every operator that kern reads and kept to what cvc5 reads too."""

import re
from functools import cache
from random import Random

from evidence.generators.grammar import Grammar
from evidence.generators.language import DECLARATIONS
from evidence.generators.words import WORD_FORMS, filled

WIDTHS = (1, 2, 3, 4, 5, 8)
# Exponent and significand. The small ones overflow, underflow and tie all the time.
FORMATS = ((3, 5), (3, 5), (4, 4), (5, 11), (8, 24))

MORE_DECLARATIONS = """
(declare-const third U) (declare-fun h (U) U) (declare-fun Q (U) Bool) (declare-fun pick (Bool Int) U)
(define-sort Map (K) (Array K Bool))
(declare-const flags (Map Bool)) (declare-const seen (Map U))
(declare-const memory (Array (_ BitVec 2) (_ BitVec 2))) (declare-const grid (Array Int (Array Int Int)))
(declare-datatypes ((Tree 0) (Forest 0))
  (((node (label Color) (kids Forest))) ((bare) (grow (eldest Tree) (others Forest)))))
(declare-const tree Tree) (declare-const forest Forest) (declare-const maybe (Option Int))
(declare-const name String) (declare-const word String)
(declare-const row (Seq Int)) (declare-const column (Seq Int))
(declare-const mode RoundingMode)
(define-fun larger ((i Int) (j Int)) Int (ite (< i j) j i))
(define-fun shifted ((j Int)) Int (larger (+ j i) k))
(define-fun covers ((j Int)) Bool (exists ((i Int)) (and (< j i) (< i k))))
(define-fun both ((q Bool) (p Bool)) Bool (and q (not p) r))
(define-fun-rec triangle ((n Int)) Int (ite (or (<= n 0) (> n 4)) 0 (+ n (triangle (- n 1)))))
"""
MORE_DECLARATIONS += "".join(
    f"(declare-const {name}{width} (_ BitVec {width}))" for width in WIDTHS for name in ("left", "right")
)
MORE_DECLARATIONS += "".join(
    f"(declare-const {name}{e}_{s} (_ FloatingPoint {e} {s}))"
    for e, s in dict.fromkeys(FORMATS)
    for name in ("near", "far")
)
_COMMANDS = [
    each.strip() for each in re.split(r"(?=\((?:declare|define)-)", DECLARATIONS + MORE_DECLARATIONS)[1:]
]
_WORD = re.compile(r"[^\s()]+")

Forms = dict[str, str]


def declarations_for(text: str) -> str:
    """Only those that `text` needs, so that a finding is small."""
    used, kept = set(_WORD.findall(text)), []
    for command in reversed(_COMMANDS):
        keyword, *words = _WORD.findall(command)
        names = {word for word in words if word not in ("Int", "0")} if "datatype" in keyword else {words[0]}
        if names & used:
            kept.append(command)
            used.update(words)
    return "\n".join(reversed(kept))


def _each(template: str, names: str) -> str:
    return ",".join(template.replace("@", name) for name in names.split())


INTEGERS = {
    "Bool": "(<= {Int} {Int}), (< {Int} {Int}), (= {Int} {Int}), (>= {Int} {Int} {Int}), (> {Int} {Int}),"
    "(distinct {Int} {Int} {Int})",
    "Int": "i, j, k, i, j, 0, 1, 2, 7, (- 3), (+ {Int} {Int}), (- {Int} {Int}), (* 2 {Int}), (* {Int} (- 3)),"
    "(ite {Bool} {Int} {Int})",
}
REALS = {
    "Bool": _each("(@ {Real} {Real})", "<= < = > >= distinct") + ", (< {Real} {Real} {Real})",
    "Real": "x, y, x, y, 0.0, 0.5, 2.0, (- 1.25), (+ {Real} {Real}), (- {Real} {Real} {Real}), (- {Real}),"
    "(* 3.0 {Real}), (/ {Real} (- 3.0)), (abs {Real}), (ite {Bool} {Real} {Real})",
}
ROUNDING = {
    "Bool": "(is_int {Real}), ((_ divisible 3) {Int})",
    "Int": "(to_int {Real}), (div {Int} 2), (div {Int} (- 3)), (mod {Int} 3), (mod {Int} (- 2)),"
    "(div {Int} 3 2), (div {Int} 0), (mod {Int} 0), 4294967296",
    "Real": "(/ {Real} 0.0), (/ {Real} 2.0 4.0), (/ 1 3)",
}
INTEGER_PRODUCTS = {
    "Int": "(* {Int} {Int}), (* {Int} {Int}), (div {Int} {Int}), (mod {Int} {Int}), (abs {Int})"
}
REAL_PRODUCTS = {"Real": "(* {Real} {Real}), (* {Real} {Real}), (* x x), (/ {Real} {Real})"}
ELEMENTS = {
    "Bool": "(= {U} {U}), (= {U} {U}), (distinct {U} {U} {U}), (Q {U})",
    "U": "c, d, third, (h {U}), (h {U}), (ite {Bool} {U} {U})",
}
ARRAYS = {
    "Bool": "(= {Array} {Array}), (= {Flags} {Flags}), (select {Flags} {Bool}), (= {Memory} {Memory}),"
    "(= {Cell} {Cell}), (distinct {Flags} {Flags} {Flags}), (= {Grid} {Grid}), (select {Seen} c),"
    "(= {Seen} {Seen})",
    "Int": "(select {Array} {Int}), (select {Array} {Int})",
    "Array": "a, b, a, b, (store {Array} {Int} {Int}), (store {Array} {Int} {Int}), (select {Grid} {Int}),"
    "((as const (Array Int Int)) 0), (ite {Bool} {Array} {Array})",
    "Flags": "flags, (store {Flags} {Bool} {Bool}), (store (store {Flags} true {Bool}) false {Bool})",
    "Memory": "memory, (store {Memory} {Cell} {Cell})",
    "Cell": "w, z, #b00, #b11, (select {Memory} {Cell})",
    "Grid": "grid, (store {Grid} {Int} {Array})",
    "Seen": "seen, (store {Seen} c {Bool}), (store {Seen} d {Bool})",
}
DATATYPES = {
    "Bool": "(= {Tree} {Tree}), (= {Forest} {Forest}), ((_ is bare) {Forest}), ((_ is some) {Maybe}),"
    "(distinct {Color} {Color} {Color})",
    "Color": "(label {Tree})",
    "Maybe": "maybe",
    "Tree": "tree, (node {Color} {Forest}), (eldest {Forest})",
    "Forest": "forest, bare, (grow {Tree} {Forest}), (kids {Tree}), (others {Forest})",
}
# The bound names hide declared ones, so that bodies use them.
QUANTIFIERS = {
    "Bool": "(forall ((c U)) {Bool}), (exists ((d U)) {Bool}), (forall ((c U) (d U)) {Bool}),"
    "(forall ((i Int)) (=> (<= 0 i 2) {Bool})), (exists ((j Int)) {Bool}), (forall ((i Int)) {Bool}),"
    "(forall ((w (_ BitVec 2))) (or (bvult w z) {Bool})), (= w z), (exists ((hue Color)) {Bool}), (= hue red)"
}
DEFINITIONS = {
    "Bool": "(both {Bool} {Bool}), (covers {Int}), (let ((i {Int}) (j {Int})) {Bool}),"
    "(let ((i j) (j i)) {Bool}), (let ((p {Bool}) (k {Int})) {Bool})",
    "Int": "(larger {Int} {Int}), (shifted {Int}), (let ((i {Int})) {Int}), (let ((k {Int}) (i k)) {Int})",
    "Sum": "0, (triangle {Int}), (+ (triangle i) (triangle 3))",
}
# Few symbols, each a way from one theory into another, so that the theories have to agree.
BRIDGES = {
    "Bool": "(P {Int}), (= {Stack} {Stack}), (bvult {Half} {Half}), (< {Real} {Real}), (= {U} {U}),"
    "(exists ((p Bool)) {Bool})",
    "Int": "(f {Int}), (select {Array} {Int}), (top {Stack}), (ubv_to_int {Half}), (to_int {Real}),"
    "(mod {Int} 2), (larger {Int} {Int})",
    "Array": "a, (store {Array} {Int} {Int})",
    "Stack": "s, (put {Int} {Stack}), (rest {Stack})",
    "Half": "w, ((_ int_to_bv 2) {Int}), (bvadd {Half} {Half}), (select memory {Half})",
    "Real": "x, (/ (to_real {Int}) 2.0)",
    "U": "c, (pick {Bool} {Int})",
}
STRINGS = {
    "Bool": _each("(@ {Text} {Text})", "= = str.< str.<= str.prefixof str.suffixof str.contains")
    + ", (str.is_digit {Text}), (= {Int} {Int}), (< {Int} {Int})"
    + ", (str.in_re {Text} {Regex})" * 4,
    "Int": "i, 0, 1, 2, 97, (- 1), (str.len {Text}), (str.indexof {Text} {Text} {Int}), (str.to_int {Text}),"
    "(str.to_code {Text})",
    "Text": r'name, word, name, word, "", "a", "b", "ab", "aba", "07", """", "\u{5c}u0061", "\u{2FFFF}",'
    "(_ char #x61), (str.++ {Text} {Text}), (str.++ {Text} {Text} {Text}), (str.at {Text} {Int}),"
    "(str.substr {Text} {Int} {Int}), (str.from_int {Int}), (str.from_code {Int}),"
    + _each("(@ {Text} {Text} {Text})", "str.replace str.replace_all")
    + ","
    + _each("(@ {Text} {Regex} {Text})", "str.replace_re str.replace_re_all"),
    "Regex": 're.none, re.all, re.allchar, (str.to_re "a"), (str.to_re "ab"), (str.to_re ""),'
    '(re.range "a" "b"), (re.range "0" "9"), (re.range "b" "a"), ((_ re.loop 1 2) {Regex}),'
    "((_ re.loop 2 1) {Regex}), ((_ re.^ 2) {Regex}), ((_ re.^ 0) {Regex}),"
    + _each("(@ {Regex})", "re.* re.+ re.opt re.comp")
    + ","
    + _each("(@ {Regex} {Regex})", "re.++ re.++ re.union re.inter re.diff"),
}
SEQUENCES = {
    "Bool": _each("(@ {Row} {Row})", "= = seq.prefixof seq.suffixof seq.contains")
    + ", (= {Int} {Int}), (< {Int} {Int})",
    "Int": "i, 0, 1, 2, (- 1), (seq.len {Row}), (seq.indexof {Row} {Row} {Int}), (seq.nth {Row} {Int})",
    "Row": "row, column, row, column, (as seq.empty (Seq Int)), (seq.unit 1), (seq.unit {Int}),"
    "(seq.++ {Row} {Row}), (seq.at {Row} {Int}), (seq.extract {Row} {Int} {Int}),"
    "(seq.replace {Row} {Row} {Row})",
}
_PREDICATE = re.compile(r"\((=|distinct|bv[us][lg][et]|bv(neg|[us](add|sub|mul|div))o) ")
_RESIZING = re.compile("concat|bvcomp|extend|repeat|extract")


def word_values(width: int) -> list[str]:
    top = 1 << width - 1
    return [f"(_ bv{value % (2 * top)} {width})" for value in (0, 1, -1, top, top - 1, width, 3, -6)]


def words(width: int) -> Forms:
    """Every operator of the standard, at one width."""
    forms = {"Bool": [], "Bits": [f"left{width}", f"right{width}"] * 6 + word_values(width), "Resized": ["w"]}
    for form in WORD_FORMS:
        text = filled(form, width, "{@}", "{@}").replace("@", "Bits")
        if _RESIZING.search(form):
            forms["Resized"].append(text)
            forms["Bool"].append(f"(bvslt {text} {text})")
        else:
            forms["Bool" if _PREDICATE.match(form) else "Bits"].append(text)
    return {kind: ",".join(each) for kind, each in forms.items()}


def conversions(width: int) -> Forms:
    return {
        "Int": "(ubv_to_int {Bits}), (sbv_to_int {Bits})," * 3 + "(ubv_to_int {Resized})",
        "Bits": ",".join([f"((_ int_to_bv {width}) {{Int}})"] * 8),
    }


def float_value(random: Random, exponent: int, precision: int) -> str:
    def field(width: int) -> str:
        top = 1 << width - 1
        edge = random.choice([0, 1, top - 1, top, 2 * top - 2, 2 * top - 1])
        return f"#b{random.choice([edge, random.getrandbits(width)]):0{width}b}"

    return f"(fp #b{random.getrandbits(1)} {field(exponent)} {field(precision - 1)})"


def floats(exponent: int, precision: int) -> Forms:
    size, chance = f"{exponent} {precision}", Random(0)
    return {
        "Bool": _each("(@ {Float} {Float})", "= = fp.eq fp.lt fp.leq fp.gt fp.geq")
        + ","
        + _each("(fp.is@ {Float})", "Normal Subnormal Zero Infinite NaN Negative Positive"),
        "Float": ",".join(
            [
                *[f"near{exponent}_{precision}", f"far{exponent}_{precision}"] * 6,
                *(float_value(chance, exponent, precision) for _ in range(3)),
                _each(f"(_ @ {size})", "NaN +oo -oo +zero -zero"),
                _each("(fp.@ {Float})", "abs neg"),
                _each("(fp.@ {Mode} {Float})", "sqrt roundToIntegral"),
                _each("(fp.@ {Float} {Float})", "min max" + " rem" * (exponent < 5)),
                _each("(fp.@ {Mode} {Float} {Float})", "add sub mul div"),
                "(fp.fma {Mode} {Float} {Float} {Float})",
                _each(f"((_ to_fp {size}) {{Mode}} @)", "{Decimal} {Nibble} {Narrow}"),
                f"((_ to_fp_unsigned {size}) {{Mode}} {{Nibble}})",
                f"((_ to_fp {size}) ((_ sign_extend {exponent + precision - 4}) {{Nibble}}))",
            ]
        ),
        "Narrow": "((_ to_fp 3 3) #b001101), ((_ to_fp 3 3) {Mode} {Float})",
        "Decimal": "0.0, 0.1, 2.5, (- 0.0078125), 15.75, (- 1000000.0), (/ 1.0 3.0)",
        "Nibble": "u, #x0, #x7, #x8, #xD, ((_ fp.to_ubv 4) {Mode} {Float}), ((_ fp.to_sbv 4) {Mode} {Float})",
        "Exact": "0.0, (fp.to_real {Float})",
        "Mode": "mode, RNE, RNA, RTP, RTN, roundTowardZero",
    }


# The shared theories, the forms added to them, and the kinds of term whose value is worth asking for.
THEORIES = {
    "Booleans": ("core binders", lambda *_: [{"Bool": "p, q, r, (P 0), (P 1), (P 2)"}], ""),
    "Functions and declared sorts": (
        "core functions",
        lambda *_: [INTEGERS, ELEMENTS, {"U": "(pick {Bool} {Int})"}],
        "",
    ),
    "Linear integers": ("", lambda *_: [INTEGERS], ""),
    "Linear reals": ("", lambda *_: [REALS], ""),
    "Rounding, and division by constants": ("linear", lambda *_: [ROUNDING], "Int Real"),
    "Nonlinear integers": ("", lambda *_: [INTEGERS, INTEGER_PRODUCTS], "Int"),
    "Nonlinear reals": ("", lambda *_: [REALS, REAL_PRODUCTS], "Real"),
    "Bit-vectors": ("", lambda width, _: [words(width)], "Bits Bits Resized Bool"),
    "Bit-vectors and integers": (
        "",
        lambda width, _: [INTEGERS, words(width), conversions(width)],
        "Int Bits",
    ),
    "Arrays": ("", lambda *_: [INTEGERS, ARRAYS], ""),
    "Datatypes": ("datatypes", lambda *_: [INTEGERS, DATATYPES], ""),
    "Quantifiers": ("", lambda *_: [INTEGERS, ELEMENTS, QUANTIFIERS, {"Bool": "(P {Int})"}], ""),
    "Definitions and let": ("", lambda *_: [INTEGERS, DEFINITIONS], "Int Int Int Sum"),
    "Strings and regexes": ("", lambda *_: [STRINGS], "Text Text Int Bool Bool"),
    "Sequences": ("", lambda *_: [SEQUENCES], ""),
    "Floats": ("", lambda _, size: [floats(*size)], "Float Float Float Bool Nibble Exact"),
    "Mixed": ("", lambda *_: [INTEGERS, BRIDGES], ""),
}
_CONNECTIVES = {"Bool": "p, (not {Bool}), (or {Bool} {Bool}), (and {Bool} {Bool})"}


@cache
def _grammar(theory: str, width: int, size: tuple[int, int]) -> Grammar:
    reused, added, _ = THEORIES[theory]
    forms: Forms = {}
    for each in [_CONNECTIVES, *added(width, size)]:
        for kind, text in each.items():
            forms[kind] = f"{forms[kind]},{text}" if kind in forms else text
    return Grammar(reused, **forms)


def grammar(random: Random, theory: str, widths: tuple[int, ...] = WIDTHS) -> Grammar:
    return _grammar(theory, random.choice(widths), random.choice(FORMATS))


def with_values(random: Random, text: str) -> dict[str, str]:
    """A value, often at an edge, for each constant of a scalar sort in `text`."""
    values = {}
    for name in dict.fromkeys(_WORD.findall(text)):
        if sized := re.fullmatch(r"(?:left|right)(\d+)", name):
            width = int(sized[1])
            values[name] = random.choice(
                [*word_values(width), *[f"(_ bv{random.getrandbits(width)} {width})"] * 4]
            )
        elif sized := re.fullmatch(r"(?:near|far)(\d+)_(\d+)", name):
            values[name] = float_value(random, int(sized[1]), int(sized[2]))
        elif name in _VALUES:
            values[name] = random.choice(_VALUES[name].split(","))
    return values


_VALUES = {
    name: values
    for names, values in {
        "p q r": "true,false",
        "i j k": "0,1,2,3,5,12,(- 1),(- 2),(- 7),18446744073709551617",
        "x y": "0.0,1.0,2.5,(- 0.5),(- 3.0),(/ 7.0 3.0)",
        "u v": "#x0,#x1,#x7,#x8,#xB,#xF",
        "w z": "#b00,#b01,#b10,#b11",
        "name word": r'"","a","b","aa","ab","abab","baab","0","120","-1","a\u{0}"',
        "mode": "RNE,RNA,RTP,RTN,RTZ",
    }.items()
    for name in names.split()
}
