; A ring buffer with 64-bit counters that is neither empty nor full writes clear of its oldest item.
; Bug: the capacity need not be a power of two.
(set-logic QF_BV)
(define-sort Word () (_ BitVec 64))
(declare-const head Word) ; items ever written, wrapping round
(declare-const tail Word) ; items ever read
(declare-const capacity Word)

(define-fun mask () Word (bvsub capacity (_ bv1 64)))
(define-fun slot ((counter Word)) Word (bvand counter mask))

(assert (distinct head tail))
(assert (bvult (bvsub head tail) capacity))
(assert (! (not (and (bvult (slot head) capacity)
                     (distinct (slot head) (slot tail))))
           :named goal))
(check-sat)
