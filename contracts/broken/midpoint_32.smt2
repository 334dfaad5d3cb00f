; The midpoint of two unsigned 32-bit indices lies between them.
; Bug: the sum overflows.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 32))
(declare-const low Word)
(declare-const high Word)

(define-fun half ((x Word)) Word (bvlshr x (_ bv1 32)))
(define-fun middle () Word (half (bvadd low high)))

(assert (bvule low high))
(assert (! (not (and (bvule low middle)
                     (bvule middle high)))
           :named goal))
(check-sat)
