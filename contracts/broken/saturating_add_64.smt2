; A saturating 64-bit sum is the exact sum, or the largest value if that does not fit.
; Bug: adding zero is taken for an overflow.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 64))
(declare-const a Word)
(declare-const b Word)

(define-fun largest () Word #xFFFFFFFFFFFFFFFF)
(define-fun sum () Word (let ((wrapped (bvadd a b))) (ite (bvule wrapped a) largest wrapped)))

(define-fun wide ((x Word)) (_ BitVec 65) ((_ zero_extend 1) x))
(define-fun exact () (_ BitVec 65) (bvadd (wide a) (wide b)))
(assert (! (not (= (wide sum) (ite (bvugt exact (wide largest)) (wide largest) exact))) :named goal))
(check-sat)
