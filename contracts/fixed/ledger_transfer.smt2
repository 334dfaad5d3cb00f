; A transfer between two accounts of a ledger keeps their total.
(set-logic QF_ALIA)
(declare-const ledger (Array Int Int))
(declare-const from Int)
(declare-const to Int)
(declare-const amount Int)

(define-fun debited () (Array Int Int) (store ledger from (- (select ledger from) amount)))
(define-fun after () (Array Int Int) (store debited to (+ (select debited to) amount)))
(define-fun total ((book (Array Int Int))) Int (+ (select book from) (select book to)))

(assert (< 0 amount (select ledger from)))
(assert (! (not (= (total after) (total ledger))) :named goal))
(check-sat)
