; Rounding a 64-bit address up to a power of two gives the next aligned address.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 64))
(declare-const address Word)
(declare-const alignment Word)

(define-fun mask () Word (bvsub alignment (_ bv1 64)))
(define-fun aligned () Word (bvand (bvadd address mask) (bvnot mask)))

(assert (distinct alignment (_ bv0 64)))
(assert (= (bvand alignment mask) (_ bv0 64)))
(assert (not (bvuaddo address mask)))
(assert (! (not (and (= (bvand aligned mask) (_ bv0 64))
                     (bvuge aligned address)
                     (bvult (bvsub aligned address) alignment)))
           :named goal))
(check-sat)
