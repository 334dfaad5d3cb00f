; A rate limiter that gains 5 tokens a second always holds between 0 and its capacity.
(set-logic QF_LRA)
(declare-const tokens Real)
(declare-const capacity Real)
(declare-const last Real)
(declare-const now Real)

(define-fun elapsed () Real (ite (> now last) (- now last) 0))
(define-fun refilled () Real
  (let ((sum (+ tokens (* 5 elapsed)))) (ite (> sum capacity) capacity sum)))
(define-fun after_request () Real (ite (>= refilled 1) (- refilled 1) refilled))

(assert (<= 0 tokens capacity))
(assert (! (not (<= 0 after_request capacity)) :named goal))
(check-sat)
