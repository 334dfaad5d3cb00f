"""Claims about unknown floats are proved, and none that rests on what the standard leaves open."""

import pytest

import kern

DECLARATIONS = """
(declare-const x Float32)(declare-const y Float32)(declare-const d Float64)(declare-const e Float64)
(declare-const h Float16)(declare-const m RoundingMode)(declare-const n RoundingMode)
(declare-const r Real)(declare-const s Real)(declare-const byte (_ BitVec 8))
(declare-fun f (Float32) Int)(declare-const table (Array Float32 Int))
(define-fun single ((v Real)) Float32 ((_ to_fp 8 24) RNE v))
(define-fun double ((v Real)) Float64 ((_ to_fp 11 53) RNE v))
(define-fun finite ((v Float32)) Bool (not (or (fp.isNaN v) (fp.isInfinite v))))
"""
VALID = [
    "(=> (and (fp.lt d e) (fp.lt e (double 1.0))) (fp.lt d (double 2.0)))",
    "(=> (and (= d (double 1000.5)) (= e (double 0.3))) (fp.lt (fp.rem d e) (fp.div m d e)))",
    "(= (fp.mul m d e) (fp.mul m e d))",
    "(=> (and (= d e) (= m n)) (= (fp.sqrt m d) (fp.sqrt n e)))",
    "(= (fp.mul m x (single 1.0)) x)",
    "(=> (finite x) (fp.isZero (fp.sub m x x)))",
    "(= ((_ fp.to_sbv 8) RTZ ((_ to_fp 5 11) m byte)) byte)",
    "(=> (fp.leq x y) (fp.leq (fp.min x y) (fp.max x y)))",
    "(fp.isZero (fp.min (_ +zero 5 11) (_ -zero 5 11)))",
    "(= ((_ to_fp 5 11) (fp.to_ieee_bv h)) h)",
    "(not (distinct m n RNE RNA RTP RTZ))",
    "(= ((_ to_fp 8 24) m 0.5) ((_ to_fp 8 24) n 0.5))",
    "(=> (and (fp.eq x y) (not (fp.isZero x))) (= (f x) (f y)))",
    "(=> (and (fp.isNaN x) (fp.isNaN y)) (= (select table x) (select table y)))",
    "(=> (and (finite x) (fp.lt x (single 2.5))) (< (fp.to_real x) 3.0))",
    "(=> (finite x) (distinct (fp.to_real x) 0.1))",
    "(=> (finite x) (fp.eq (single (fp.to_real x)) x))",
    "(=> (<= 0.0 r s 1.0) (fp.leq (single 0.0) (single r) (single s) (single 1.0)))",
    "(=> (forall ((v Float32)) (=> (fp.isNormal v) (> (f v) 0))) (> (f (single 3.0)) 0))",
]
INVALID = [
    "(= (fp.min x y) (fp.min y x))",
    "(fp.isPositive (fp.max (_ +zero 5 11) (_ -zero 5 11)))",
    "(= ((_ fp.to_ubv 8) RTZ (single 256.0)) #x00)",
    "(=> (fp.leq x y) (<= (fp.to_real x) (fp.to_real y)))",
    "(= (fp.add m h (_ +zero 5 11)) h)",
    "(=> (fp.eq x y) (= (f x) (f y)))",
    "(= (fp.to_ieee_bv ((_ to_fp 3 5) byte)) byte)",
]


@pytest.fixture(scope="module")
def evidence():
    sources = (
        kern.Source(f"{DECLARATIONS}(assert (not {each}))(check-sat)", each) for each in VALID + INVALID
    )
    report = kern.prove(*sources, allow_vacuous=True, timeout=120)
    return {claim.path: claim.evidence[0] for claim in report.claims}


@pytest.mark.parametrize("statement", VALID)
def test_valid(evidence, statement):
    assert evidence[statement].outcome == "proved", evidence[statement].message


@pytest.mark.parametrize("statement", INVALID)
def test_invalid(evidence, statement):
    assert evidence[statement].outcome == "refuted", evidence[statement].message
