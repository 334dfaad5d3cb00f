; Rounding a 32-bit address up to a power of two gives the next aligned address.
; Bug: an address near the top wraps round to zero.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 32))
(declare-const address Word)
(declare-const alignment Word)

(define-fun mask () Word (bvsub alignment (_ bv1 32)))
(define-fun aligned () Word (bvand (bvadd address mask) (bvnot mask)))

(assert (distinct alignment (_ bv0 32)))
(assert (= (bvand alignment mask) (_ bv0 32)))
(assert (! (not (and (= (bvand aligned mask) (_ bv0 32))
                     (bvuge aligned address)
                     (bvult (bvsub aligned address) alignment)))
           :named goal))
(check-sat)
