; A booking that passes the clash test shares no minute with the existing one.
(set-logic QF_LIA)
(declare-const held_from Int)
(declare-const held_to Int)
(declare-const asked_from Int)
(declare-const asked_to Int)

(define-fun within ((minute Int) (from Int) (to Int)) Bool (and (<= from minute) (< minute to)))
(define-fun clashes () Bool
  (and (< asked_from held_to) (< held_from asked_to)))

(assert (< held_from held_to))
(assert (< asked_from asked_to))
(assert (not clashes))
(assert (! (not (forall ((minute Int))
                  (not (and (within minute held_from held_to) (within minute asked_from asked_to)))))
           :named goal))
(check-sat)
