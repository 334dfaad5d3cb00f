; Three instalments add up to the price, and differ by at most a cent.
(set-logic QF_LIA)
(declare-const price Int)

(define-fun instalment ((number Int)) Int
  (+ (div price 3) (ite (< number (mod price 3)) 1 0)))

(assert (>= price 0))
(assert (! (not (and (= price (+ (instalment 0) (instalment 1) (instalment 2)))
                     (<= 0 (- (instalment 0) (instalment 2)) 1)))
           :named goal))
(check-sat)
