; Appending to a sorted log keeps it sorted.
; Bug: the new entry is compared with the first, not the last.
(set-logic AUFLIA)
(declare-const log (Array Int Int))
(declare-const size Int)
(declare-const entry Int)

(define-fun is_sorted ((items (Array Int Int)) (count Int)) Bool
  (forall ((i Int) (j Int))
    (=> (and (<= 0 i j) (< j count)) (<= (select items i) (select items j)))))

(assert (> size 0))
(assert (is_sorted log size))
(assert (>= entry (select log 0)))
(assert (! (not (is_sorted (store log size entry) (+ size 1))) :named goal))
(check-sat)
