import Kern.Literal

/-! The `resolve` rule of `kern/checker/rules/boolean.py`. -/

namespace Kern

/-- Atoms are numbered, and atom 0 is the constant `true`. -/
abbrev Clause := List (Literal Nat)

def reachesConflict (goal falsified : Clause) : List Clause → Bool
  | [] => goal.any (·.negated ∈ falsified)
  | premise :: later =>
    match premise.filter (· ∉ falsified) with
    | [] => true
    | forced :: others => others.all (· = forced) && reachesConflict goal (forced.negated :: falsified) later

/-- With `goal` false, each premise in turn forces one more literal, until one is false. -/
def resolve (goal : Clause) (premises : List Clause) : Option Clause :=
  if reachesConflict goal (⟨false, 0⟩ :: goal) premises then some goal else none

private theorem no_conflict {truth : Nat → Prop} {goal falsified : Clause} {premises : List Clause}
    (goalFalse : ∀ l ∈ goal, ¬ l.Holds truth) (allFalse : ∀ l ∈ falsified, ¬ l.Holds truth)
    (given : ∀ premise ∈ premises, ∃ l ∈ premise, l.Holds truth) :
    ¬ reachesConflict goal falsified premises := by
  induction premises generalizing falsified with
  | nil => grind [reachesConflict, Literal.negated_holds]
  | cons premise later ih =>
    obtain ⟨l, mem, holds⟩ := given premise (by simp)
    have remains : l ∈ premise.filter (· ∉ falsified) := by grind
    have := ih (falsified := l.negated :: falsified) (by grind [Literal.negated_holds]) (by grind)
    unfold reachesConflict
    split <;> grind

/-- What `resolve` derives is true wherever its premises are. -/
theorem resolve_sound {goal derived : Clause} {premises : List Clause}
    (accepted : resolve goal premises = some derived) (truth : Nat → Prop) (constant : truth 0)
    (given : ∀ premise ∈ premises, ∃ l ∈ premise, l.Holds truth) : ∃ l ∈ derived, l.Holds truth := by
  have := @no_conflict truth goal (⟨false, 0⟩ :: goal) premises
  grind [resolve, Literal.Holds]

end Kern
