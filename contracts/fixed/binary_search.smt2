; One step of binary search probes inside the range, and makes the range smaller.
(set-logic QF_LIA)
(declare-const low Int)
(declare-const high Int)
(declare-const go_right Bool)

(define-fun probe () Int (div (+ low high) 2))
(define-fun next_low () Int (ite go_right (+ probe 1) low))
(define-fun next_high () Int (ite go_right high probe))

(assert (<= 0 low))
(assert (< low high))
(assert (! (not (and (<= low probe)
                     (< probe high)
                     (< (- next_high next_low) (- high low))))
           :named goal))
(check-sat)
