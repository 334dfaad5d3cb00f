; A transfer with a 1% fee neither makes nor loses a cent, and never overdraws the sender.
; Bug: the balance is checked without the fee.
(set-logic QF_LIA)
(declare-const sender Int)
(declare-const receiver Int)
(declare-const amount Int)

(define-fun fee () Int (div amount 100))
(define-fun sender_after () Int (- sender amount fee))
(define-fun receiver_after () Int (+ receiver amount))

(assert (>= receiver 0))
(assert (> amount 0))
(assert (<= amount sender))
(assert (! (not (and (= (+ sender_after receiver_after fee) (+ sender receiver))
                     (>= sender_after 0)))
           :named goal))
(check-sat)
