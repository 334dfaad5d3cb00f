; The refund for the unused days of a subscription is between nothing and its price.
; Bug: the daily rate is rounded up before it is multiplied.
(set-logic QF_NIA)
(declare-const price Int)
(declare-const days Int)
(declare-const unused Int)

(define-fun refund () Int (* unused (div (+ price days -1) days)))

(assert (>= price 0))
(assert (> days 0))
(assert (<= 0 unused days))
(assert (! (not (<= 0 refund price)) :named goal))
(check-sat)
