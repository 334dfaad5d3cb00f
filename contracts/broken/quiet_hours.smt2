; A message held back at night goes out between 08:00 and 21:00, within 11 hours.
; Bug: an evening message is held for the wrong number of hours.
(set-logic QF_LIA)
(declare-const hour Int) ; hours since some midnight

(define-fun clock ((time Int)) Int (mod time 24))
(define-fun is_daytime ((time Int)) Bool (<= 8 (clock time) 20))
(define-fun delay () Int (ite (is_daytime hour) 0 (abs (- 8 (clock hour)))))

(assert (>= hour 0))
(assert (! (not (and (is_daytime (+ hour delay))
                     (<= 0 delay 11)))
           :named goal))
(check-sat)
