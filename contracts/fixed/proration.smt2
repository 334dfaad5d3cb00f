; The refund for the unused days of a subscription is between nothing and its price.
(set-logic QF_NIA)
(declare-const price Int)
(declare-const days Int)
(declare-const unused Int)

(define-fun refund () Int (div (* price unused) days))

(assert (>= price 0))
(assert (> days 0))
(assert (<= 0 unused days))
(assert (! (not (<= 0 refund price)) :named goal))
(check-sat)
