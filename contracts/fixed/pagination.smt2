; With 25 items to a page, every item is on a page and the last page is not empty.
(set-logic QF_LIA)
(declare-const items Int)

(define-fun pages () Int (div (+ items 24) 25))

(assert (> items 0))
(assert (! (not (and (<= items (* 25 pages))
                     (< (* 25 (- pages 1)) items)))
           :named goal))
(check-sat)
