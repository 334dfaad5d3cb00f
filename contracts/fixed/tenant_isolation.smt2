; Whoever may read a document belongs to the tenant that owns it.
(set-logic QF_UF)
(declare-sort User 0)
(declare-sort Document 0)
(declare-sort Tenant 0)
(declare-fun tenant (User) Tenant)
(declare-fun author (Document) User)
(declare-fun is_admin (User) Bool)
(declare-const reader User)
(declare-const document Document)

(define-fun same_tenant () Bool (= (tenant reader) (tenant (author document))))
(define-fun may_read () Bool
  (or (= reader (author document)) (and (is_admin reader) same_tenant)))

(assert (! (not (=> may_read same_tenant)) :named goal))
(check-sat)
