; However long each stage takes, a release that starts by 13:00 is live by 17:00.
(set-logic QF_LIA)
; All in minutes.
(declare-const start Int)
(declare-const build Int)
(declare-const unit_tests Int)
(declare-const browser_tests Int)
(declare-const rollout Int)

(define-fun later ((a Int) (b Int)) Int (ite (> a b) a b))
(define-fun built () Int (+ start build))
(define-fun tested () Int (later (+ built unit_tests) (+ built browser_tests)))

(assert (<= 540 start 780))
(assert (<= 10 build 45))
(assert (<= 5 unit_tests 40))
(assert (<= 30 browser_tests 120))
(assert (<= 20 rollout 60))
(assert (! (not (<= (+ tested rollout) 1020)) :named goal))
(check-sat)
