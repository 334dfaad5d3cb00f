"""Valid statements of each theory are proved with nothing trusted, and invalid ones are refuted."""

import pytest

import kern

DECLARATIONS = """
(declare-const a Int)(declare-const b Int)(declare-const c Int)(declare-const d Int)
(declare-const r Real)(declare-const s Real)(declare-const t Real)
(declare-const x (_ BitVec 32))(declare-const y (_ BitVec 32))(declare-const z (_ BitVec 32))
(declare-const u (_ BitVec 8))(declare-const v (_ BitVec 8))
(declare-const o (_ BitVec 6))(declare-const q (_ BitVec 6))
(declare-const m (Array Int Int))(declare-const n (Array Int Int))
(declare-const memory (Array (_ BitVec 32) (_ BitVec 8)))
(declare-sort U 0)(declare-const e U)(declare-fun g (U) U)(declare-fun p (U) Bool)(declare-fun f (Int) Int)
(declare-datatype Colour ((red) (green) (blue)))(declare-const colour Colour)
(declare-datatype List (par (T) ((nil) (cons (head T) (tail (List T))))))
(declare-const k (List Int))(declare-const l (List Int))
(declare-const queue (Seq Int))(declare-const text String)(declare-const float Float32)
"""
LENGTH = "(define-fun-rec len ((l (List Int))) Int (match l ((nil 0) ((cons h rest) (+ 1 (len rest))))))"
PARITY = (
    "(define-funs-rec ((even ((i Int)) Bool) (odd ((i Int)) Bool))"
    " ((or (<= i 0) (odd (- i 1))) (and (> i 0) (even (- i 1)))))"
)
GCD = "(define-fun-rec gcd ((i Int) (j Int)) Int (ite (<= j 0) i (gcd j (mod i j))))"
SUM = "(define-fun-rec sum ((i Int) (top Int)) Int (ite (> i top) 0 (+ i (sum (+ i 1) top))))"

VALID = [
    "(distinct (+ (* 2 a) (* 4 b)) (+ 1 (* 6 c)))",
    "(= (mod (* 3 a) 10) (mod (* 3 (+ a 10)) 10))",
    "(= (div (div a 3) 5) (div a 15))",
    "(=> (and (= a (* 3 c)) (= b (* 6 d))) (not (<= 1 (+ a b) 2)))",
    "(<= (+ (to_int r) (to_int s)) (to_int (+ r s)))",
    "(=> (and (is_int r) (< 0 r 2)) (= r 1))",
    "(=> (<= a b a) (= (f (+ a 1)) (f (+ 1 b))))",
    "(=> (and (= (g (g (g e))) e) (= (g (g (g (g (g e))))) e)) (= (g e) e))",
    "(=> (and (distinct a b c d) (<= 0 a 2) (<= 0 b 2) (<= 0 c 2)) (not (<= 0 d 2)))",
    # Nonlinear arithmetic
    "(>= (* a a) a)",
    "(>= (+ (* r r) (* s s)) (* 2 r s))",
    "(>= (+ (* r r) (* s s) (* t t)) (+ (* r s) (* s t) (* r t)))",
    "(=> (and (<= 0 a b) (<= 0 c d)) (<= (* a c) (* b d)))",
    "(=> (< 0 r s) (< (* r r r) (* s s s)))",
    "(=> (= (* a b) 0) (or (= a 0) (= b 0)))",
    "(=> (= (* a b) 1) (= a b))",
    "(=> (and (> b 0) (>= a 0)) (<= 0 (div a b) a))",
    "(=> (> b 0) (= (div (* a b) b) a))",
    "(=> (> b 0) (= (mod (mod a b) b) (mod a b)))",
    "(=> (and (> c 0) (<= a b)) (<= (div a c) (div b c)))",
    "(=> (and (> b 0) (>= a 0)) (>= (* b (div (+ a b -1) b)) a))",
    "(=> (and (>= a 0) (< 0 b c)) (>= (div a b) (div a c)))",
    "(=> (and (<= 0 a) (< a c) (<= 0 b) (< b d)) (< (+ (* a d) b) (* c d)))",
    "(= (mod a b) (mod a (- b)))",
    "(=> (and (> s 0) (< 0 r s)) (< 0 (/ r s) 1))",
    "(=> (and (<= 0 t 1) (<= r s)) (<= r (+ r (* t (- s r))) s))",
    "(=> (and (<= 0 a 1000) (<= 0 b 1000)) (<= (* a b) 1000000))",
    # Bit-vectors
    "(= (bvmul x (bvadd y z)) (bvadd (bvmul y x) (bvmul x z)))",
    "(= (bvmul (bvadd x y) (bvsub x y)) (bvsub (bvmul x x) (bvmul y y)))",
    "(= (bvadd x y) (bvadd (bvxor x y) (bvshl (bvand x y) #x00000001)))",
    "(=> (distinct y #x00000000) (bvult (bvurem x y) y))",
    "(=> (distinct y #x00000000) (bvule (bvudiv x y) x))",
    "(= x (bvadd (bvmul (bvudiv x y) y) (bvurem x y)))",
    "(= (bvurem x #x00000010) (bvand x #x0000000f))",
    "(= o (bvadd (bvmul (bvsdiv o q) q) (bvsrem o q)))",  # At 8 bits this takes half a minute.
    "(=> (bvsgt v #x00) (bvsge (bvsmod u v) #x00))",
    "(= (bvsaddo u v) (distinct (+ (sbv_to_int u) (sbv_to_int v)) (sbv_to_int (bvadd u v))))",
    "(=> (and (bvult x #x00010000) (bvult y #x00010000)) (not (bvumulo x y)))",
    "(< (ubv_to_int x) 4294967296)",
    "(= ((_ int_to_bv 32) (ubv_to_int x)) x)",
    "(= (bvult x y) (< (ubv_to_int x) (ubv_to_int y)))",
    "(=> (not (bvuaddo x y)) (= (ubv_to_int (bvadd x y)) (+ (ubv_to_int x) (ubv_to_int y))))",
    "(=> (<= 0 a 255) (= (ubv_to_int ((_ int_to_bv 8) a)) a))",
    "(= ((_ int_to_bv 8) (+ a 256)) ((_ int_to_bv 8) a))",
    # Arrays and datatypes
    "(=> (distinct a b) (= (store (store m a c) b d) (store (store m b d) a c)))",
    "(= (store m a (select m a)) m)",
    "(distinct (store ((as const (Array Int Int)) 0) a b) ((as const (Array Int Int)) 1))",
    "(= (select (store (store memory x u) (bvadd x #x00000001) v) x) u)",
    "(or (= colour red) (= colour green) (= colour blue))",
    "(distinct k (cons a (cons b k)))",
    "(=> (= (cons a k) (cons b l)) (and (= (f a) (f b)) (= k l)))",
    "(=> (and ((_ is cons) k) (= (head k) a) (= (tail k) l)) (= k (cons a l)))",
    # Quantifiers
    "(=> (forall ((w U)) (=> (p w) (p (g w)))) (=> (p e) (p (g (g e)))))",
    "(exists ((w U)) (=> (p w) (forall ((other U)) (p other))))",
    "(forall ((i Int)) (exists ((j Int)) (> j i)))",
    "(=> (forall ((i Int)) (= (select m i) (select n i))) (= m n))",
    "(=> (forall ((i Int) (j Int)) (=> (= (f i) (f j)) (= i j))) (distinct (f a) (f (+ a 1))))",
    "(=> (forall ((i Int)) (exists ((j Int)) (> (f j) (f i)))) (exists ((j Int)) (> (f j) (+ (f a) 1))))",
    "(forall ((w (_ BitVec 32))) (exists ((other (_ BitVec 32))) (= (bvadd w other) x)))",
    "(=> (forall ((w Colour)) (distinct w colour)) false)",
    LENGTH + "(= (len (cons a (cons b k))) (+ 2 (len k)))",
    PARITY + "(and (even 6) (odd 7))",
    GCD + "(= (gcd 84 36) 12)",
    # Strings
    '(=> (= text "abc") (= (str.len (str.++ text text)) 6))',
    '(=> (str.in_re text (re.+ (re.range "0" "9"))) (not (str.prefixof "-" text)))',
    # Floats
    "(=> (= float ((_ to_fp 8 24) RNE 1.5)) (fp.lt float (fp.add RNE float float)))",
]
# Each is proved at once, but only after another engine has used up its share of the time limit.
VALID_AFTER_A_WAIT = [
    "(=> (> b 0) (= (mod (+ a (* c b)) b) (mod a b)))",
    "(=> (= x (bvadd y #x00000001)) (= (bvmul x z) (bvadd z (bvmul y z))))",
    "(forall ((i Int)) (exists ((j Int)) (or (= i (* 2 j)) (= i (+ (* 2 j) 1)))))",
    "(=> (< r s) (exists ((between Real)) (< r between s)))",
    SUM + "(= (sum 1 40) 820)",
]
INVALID = [
    "(= (* 2 (div a 2)) a)",
    "(distinct (* r r) (+ r 1))",
    "(not (and (= (* r r) 2) (= (* s s) 3) (= t (+ r s))))",
    "(= (div a b) (- (div a (- b))))",
    "(bvsge (bvmul x x) #x00000000)",
    "(= (sbv_to_int u) (ubv_to_int u))",
    "(=> (= (store m a b) (store n a b)) (= m n))",
    "(= (head (tail k)) (head k))",
    "(=> (forall ((w U)) (= (g (g w)) w)) (= (g e) e))",
    "(=> (forall ((i Int)) (=> (<= 0 i a) (> (select m i) 0))) (> (select m b) 0))",
    "(=> (forall ((i Int)) (>= (f i) 0)) (> (f a) (f b)))",
    "(=> (forall ((i Int)) (= (select m i) i)) (= (select m a) 0))",
    LENGTH + "(< (len k) 3)",
    GCD + "(=> (> a b 1) (= (gcd a b) 1))",
    '(=> (str.in_re text (re.+ (re.range "0" "9"))) (< (str.to_int text) 1000))',
    '(= (str.replace text "a" "b") text)',
    "(=> (= (seq.len queue) 0) (= (seq.nth queue 3) 0))",
    "(=> (= (seq.len queue) 3) (distinct (seq.++ queue (seq.unit 1)) (seq.++ (seq.unit 1) queue)))",
    "(distinct (seq.++ (seq.unit (g e)) (seq.unit e)) (seq.++ (seq.unit e) (seq.unit (g e))))",
    "(= (fp.add RTP float float) (fp.add RTN float float))",
    "(=> (fp.isNormal float) (fp.eq (fp.roundToIntegral RNA float) (fp.roundToIntegral RNE float)))",
    "(= ((_ fp.to_ubv 8) RTZ float) ((_ fp.to_sbv 8) RTZ float))",
]


def contract(statement):
    definition = next((each for each in (LENGTH, PARITY, GCD, SUM) if statement.startswith(each)), "")
    text = f"{DECLARATIONS}{definition}(assert (not {statement.removeprefix(definition)}))(check-sat)"
    return kern.Source(text, statement)


@pytest.fixture(scope="module")
def evidence():
    report = kern.prove(*map(contract, VALID + INVALID), allow_vacuous=True, timeout=120)
    waited = kern.prove(*map(contract, VALID_AFTER_A_WAIT), allow_vacuous=True, timeout=10, jobs=3)
    return {claim.path: claim.evidence[0] for claim in (*report.claims, *waited.claims)}


@pytest.mark.parametrize("statement", VALID + VALID_AFTER_A_WAIT)
def test_valid(evidence, statement):
    assert evidence[statement].outcome == "proved", evidence[statement].message


@pytest.mark.parametrize("statement", INVALID)
def test_invalid(evidence, statement):
    assert evidence[statement].outcome == "refuted", evidence[statement].message
