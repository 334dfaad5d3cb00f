; Up to five retries, each waiting twice as long as the last, take under a minute.
; Bug: the first wait is two seconds.
(set-logic UFLIA)
(declare-const retries Int)

(define-fun-rec total_wait ((left Int) (wait Int)) Int
  (ite (<= left 0) 0 (+ wait (total_wait (- left 1) (* 2 wait)))))

(assert (<= 0 retries 5))
(assert (! (not (< (total_wait retries 2000) 60000)) :named goal))
(check-sat)
