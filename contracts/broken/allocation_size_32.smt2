; The size of a 16-byte header and `count` records of 24 bytes fits in 32 bits.
; Bug: the guard forgets the header.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 32))
(declare-const count Word)

(define-fun header () Word (_ bv16 32))
(define-fun record () Word (_ bv24 32))
(define-fun largest () Word #xFFFFFFFF)

(assert (bvule count (bvudiv largest record)))
(assert (! (not (and (not (bvumulo count record))
                     (not (bvuaddo header (bvmul count record)))))
           :named goal))
(check-sat)
