; The midpoint of two unsigned 64-bit indices lies between them.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 64))
(declare-const low Word)
(declare-const high Word)

(define-fun half ((x Word)) Word (bvlshr x (_ bv1 64)))
(define-fun middle () Word (bvadd low (half (bvsub high low))))

(assert (bvule low high))
(assert (! (not (and (bvule low middle)
                     (bvule middle high)))
           :named goal))
(check-sat)
