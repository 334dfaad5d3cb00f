/-! Belnap's four values, as in `kern/verdict/belnap.py`. -/

namespace Kern

inductive Verdict | N | T | F | B
  deriving DecidableEq

open Verdict

def Verdict.join : Verdict → Verdict → Verdict
  | N, v | v, N => v
  | a, b => if a = b then a else B

infixl:65 " ⊔ " => Verdict.join

def joinAll (verdicts : List Verdict) : Verdict := verdicts.foldr join N

/-- Of no things, nothing was measured. -/
def worst (verdicts : List Verdict) : Verdict :=
  if B ∈ verdicts then B
  else if F ∈ verdicts then F
  else if N ∈ verdicts ∨ T ∉ verdicts then N
  else T

theorem join_semilattice (a b c : Verdict) :
    a ⊔ b = b ⊔ a ∧ (a ⊔ b) ⊔ c = a ⊔ (b ⊔ c) ∧ a ⊔ a = a ∧ N ⊔ a = a := by
  cases a <;> cases b <;> cases c <;> decide

theorem support_with_refutation_conflicts : T ⊔ F = B := rfl

/-- The join of a list, by which values occur in it. -/
theorem joinAll_eq (verdicts : List Verdict) :
    joinAll verdicts =
      if B ∈ verdicts ∨ (T ∈ verdicts ∧ F ∈ verdicts) then B
      else if F ∈ verdicts then F
      else if T ∈ verdicts then T
      else N := by
  induction verdicts with
  | nil => rfl
  | cons v rest ih =>
    rw [joinAll, List.foldr_cons, ← joinAll, ih]
    by_cases B ∈ rest <;> by_cases T ∈ rest <;> by_cases F ∈ rest <;> cases v <;> simp [*, join]

theorem joinAll_ignores_order_and_repetition {xs ys : List Verdict} (same : ∀ v, v ∈ xs ↔ v ∈ ys) :
    joinAll xs = joinAll ys := by
  simp only [joinAll_eq, same]

theorem joinAll_never_leaves_conflict {xs ys : List Verdict} (conflict : joinAll xs = B) (more : xs ⊆ ys) :
    joinAll ys = B := by
  grind [joinAll_eq]

end Kern
