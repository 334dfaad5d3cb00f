; The size of a 16-byte header and `count` records of 24 bytes fits in 64 bits.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 64))
(declare-const count Word)

(define-fun header () Word (_ bv16 64))
(define-fun record () Word (_ bv24 64))
(define-fun largest () Word #xFFFFFFFFFFFFFFFF)

(assert (bvule count (bvudiv (bvsub largest header) record)))
(assert (! (not (and (not (bvumulo count record))
                     (not (bvuaddo header (bvmul count record)))))
           :named goal))
(check-sat)
