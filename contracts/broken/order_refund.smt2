; No event makes an order refund more than was paid for it.
; Bug: a second refund ignores the first.
(set-logic QF_DTLIA)
(declare-datatype Order ((open) (settled (paid Int) (refunded Int))))
(declare-datatype Event ((pay (price Int)) (refund (amount Int))))
(declare-const order Order)
(declare-const event Event)

(define-fun is_sound ((o Order)) Bool
  (match o ((open true) ((settled total back) (<= 0 back total)))))
(define-fun next () Order
  (match order
    ((open (match event (((pay price) (ite (> price 0) (settled price 0) order)) (other order))))
     ((settled total back)
      (match event
        (((refund asked) (ite (<= 0 asked total) (settled total (+ back asked)) order))
         (other order)))))))

(assert (is_sound order))
(assert (! (not (is_sound next)) :named goal))
(check-sat)
