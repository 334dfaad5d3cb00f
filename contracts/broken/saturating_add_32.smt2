; A saturating 32-bit sum is the exact sum, or the largest value if that does not fit.
; Bug: adding zero is taken for an overflow.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 32))
(declare-const a Word)
(declare-const b Word)

(define-fun largest () Word #xFFFFFFFF)
(define-fun sum () Word (let ((wrapped (bvadd a b))) (ite (bvule wrapped a) largest wrapped)))

(define-fun wide ((x Word)) (_ BitVec 33) ((_ zero_extend 1) x))
(define-fun exact () (_ BitVec 33) (bvadd (wide a) (wide b)))
(assert (! (not (= (wide sum) (ite (bvugt exact (wide largest)) (wide largest) exact))) :named goal))
(check-sat)
