; A 20% sale and a coupon together never take a price below its cost.
; Bug: the coupon is capped against the list price, not the sale price.
(set-logic QF_LRA)
(declare-const list_price Real)
(declare-const cost Real)
(declare-const coupon Real)

(define-fun smaller ((a Real) (b Real)) Real (ite (< a b) a b))
(define-fun sale_price () Real (* 0.8 list_price))
(define-fun charged () Real (- sale_price (smaller coupon (- list_price cost))))

(assert (> cost 0))
(assert (>= list_price (* 1.25 cost)))
(assert (>= coupon 0))
(assert (! (not (<= cost charged list_price)) :named goal))
(check-sat)
