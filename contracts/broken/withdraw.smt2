; A withdrawal never leaves the balance negative, and never adds to it.
; Bug: the guard lets a negative amount through.
(set-logic QF_LIA)
(declare-const balance Int)
(declare-const amount Int)

(define-fun accepted () Bool (<= amount balance))
(define-fun after () Int (ite accepted (- balance amount) balance))

(assert (>= balance 0))
(assert (! (not (<= 0 after balance)) :named goal))
(check-sat)
