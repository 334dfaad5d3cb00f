; Earning more never leaves you with less after tax.
; Bug: the higher rate applies to the whole income.
(set-logic QF_LRA)
(declare-const income Real)
(declare-const raise Real)

(define-fun tax ((gross Real)) Real
  (ite (<= gross 12000) 0
  (ite (<= gross 50000) (* 0.2 (- gross 12000))
       (* 0.4 gross))))
(define-fun net ((gross Real)) Real (- gross (tax gross)))

(assert (>= income 0))
(assert (> raise 0))
(assert (! (not (> (net (+ income raise)) (net income))) :named goal))
(check-sat)
