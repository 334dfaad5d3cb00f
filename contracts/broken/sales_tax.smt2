; Tax of 19%, in whole cents, is within half a cent of the exact amount.
; Bug: the tax is rounded down.
(set-logic QF_LIRA)
(declare-const net Int)

(define-fun tax () Int (div (* 19 net) 100))

(assert (>= net 0))
(assert (! (not (<= -0.5 (- tax (* 0.19 net)) 0.5)) :named goal))
(check-sat)
