import Kern.Linear
import Kern.Literal

/-! The `farkas` rule of `kern/checker/rules/arithmetic.py`, from where its terms are in normal form. -/

namespace Kern
open Numbers

structure Polynomial where
  unknowns : Combination
  constant : Rat

inductive Comparison
  | atMost (left right : Polynomial)
  | equal (left right : Polynomial)
  | other

/-- `unknowns + constant` is at most zero, or below zero if strict. -/
structure Bound extends Polynomial where
  isStrict : Bool

def Bound.rounded (b : Bound) : Bound :=
  if b.unknowns ≠ [] ∧ ∀ term ∈ b.unknowns, term.2.isInt then
    ⟨⟨b.unknowns, roundBound (commonDivisor (b.unknowns.map (·.1))) b.constant b.isStrict⟩, false⟩
  else b

/-- What `low ≤ high` (or `<`) says. -/
def bound (low high : Polynomial) (isStrict : Bool) : Bound :=
  Bound.rounded ⟨⟨(low.unknowns ++ high.unknowns.scale (-1)).collect, low.constant - high.constant⟩, isStrict⟩

/-- What a literal says. An equation is a bound forwards and another backwards. -/
def boundOf : Literal Comparison → (backwards : Bool) → Option Bound
  | ⟨true, .atMost left right⟩, false => bound left right false
  | ⟨false, .atMost left right⟩, false => bound right left true
  | ⟨true, .equal left right⟩, false => bound left right false
  | ⟨true, .equal left right⟩, true => bound right left false
  | _, _ => none

def Bound.addTo (b : Bound) (weight : Rat) (total : Bound) : Bound :=
  ⟨⟨b.unknowns.scale weight ++ total.unknowns, weight * b.constant + total.constant⟩,
    b.isStrict || total.isStrict⟩

def weightedSum : List (Literal Comparison) → List Rat → Option Bound
  | [], [] => some ⟨⟨[], 0⟩, false⟩
  | literal :: literals, n :: numbers => do
    guard (n ≠ 0)
    (← boundOf literal (n < 0)).addTo (if n < 0 then -n else n) (← weightedSum literals numbers)
  | _, _ => none

def Bound.isContradiction (b : Bound) : Bool :=
  b.unknowns.collect = [] ∧ (0 < b.constant ∨ (b.isStrict ∧ b.constant = 0))

/-- Bounds whose weighted sum is a false statement about numbers cannot all hold. -/
def farkas (literals : List (Literal Comparison)) (numbers : List Rat) : Option (List (Literal Comparison)) :=
  if (weightedSum literals numbers).any (·.isContradiction) then literals.map (·.negated) else none

variable {K : Type} [Numbers K] (v : Assignment K)

def Polynomial.value (p : Polynomial) : K := p.unknowns.value v + of p.constant

/-- The rule refuses `other`, so its meaning plays no part. -/
def Comparison.Holds : Comparison → Prop
  | atMost left right => left.value v ≤ right.value v
  | equal left right => left.value v = right.value v
  | other => False

def Bound.Holds (b : Bound) : Prop := if b.isStrict then b.value v < 0 else b.value v ≤ 0

private theorem of_sign (a : Rat) : ((of a : K) < 0 ↔ a < 0) ∧ ((0 : K) < of a ↔ 0 < a) := by
  rw [← of_zero]
  exact ⟨of_lt, of_lt⟩

private theorem rounded_holds {b : Bound} (nonzero : ∀ term ∈ b.unknowns, term.1 ≠ 0) (holds : b.Holds v) :
    b.rounded.Holds v := by
  unfold Bound.rounded
  split
  next h =>
    obtain ⟨term, mem⟩ := List.exists_mem_of_ne_nil _ h.1
    obtain ⟨k, hk⟩ := b.unknowns.value_is_multiple v h.2
    have positive := commonDivisor_positive (List.mem_map_of_mem (f := (·.1)) mem) (nonzero term mem)
    have exact := roundBound_exact positive k b.constant b.isStrict
    simp only [Bound.Holds, Polynomial.value, hk, ← of_add] at holds ⊢
    generalize k * commonDivisor _ + roundBound .. = after at *
    generalize k * commonDivisor _ + b.constant = before at *
    have := of_sign (K := K) before
    have := of_sign (K := K) after
    grind
  next => exact holds

private theorem bound_holds {low high : Polynomial} {isStrict : Bool}
    (holds : if isStrict then low.value v < high.value v else low.value v ≤ high.value v) :
    (bound low high isStrict).Holds v := by
  apply rounded_holds
  · simp [Combination.collect]
  · have negation (sum : Combination) : (sum.scale (-1)).value v + sum.value v = 0 := by
      have one : sum.scale 1 = sum := by simp [Combination.scale]
      have := of_add (K := K) (-1) 1
      have := sum.value_scale v 1
      rw [Rat.neg_add_cancel, of_zero] at *
      grind [Combination.value_scale]
    have := negation high.unknowns
    have := of_add (K := K) (low.constant - high.constant) high.constant
    rw [Rat.sub_add_cancel] at this
    simp only [Bound.Holds, Polynomial.value, Combination.value_collect, Combination.value_append] at holds ⊢
    grind

private theorem boundOf_holds {literal : Literal Comparison} {backwards : Bool} {b : Bound}
    (says : boundOf literal backwards = some b) (holds : literal.Holds (Comparison.Holds v)) : b.Holds v := by
  unfold boundOf at says
  split at says <;> cases says <;> apply bound_holds <;> grind [Literal.Holds, Comparison.Holds]

private theorem addTo_holds {b total : Bound} {weight : Rat} (positive : 0 < weight)
    (first : b.Holds v) (others : total.Holds v) : (b.addTo weight total).Holds v := by
  have sum : (b.addTo weight total).value v = of weight * b.value v + total.value v := by
    simp only [Bound.addTo, Polynomial.value, Combination.value_append, Combination.value_scale, of_add, of_mul]
    grind
  have above := (of_sign (K := K) weight).2.mpr positive
  have := Lean.Grind.OrderedRing.mul_neg_of_pos_of_neg (b := b.value v) above
  have := Lean.Grind.OrderedRing.mul_nonpos_of_nonneg_of_nonpos (b := b.value v) (Std.le_of_lt above)
  have : (b.addTo weight total).isStrict = (b.isStrict || total.isStrict) := rfl
  simp only [Bound.Holds, sum] at *
  grind

private theorem weightedSum_holds {literals : List (Literal Comparison)} {numbers : List Rat} {total : Bound}
    (sums : weightedSum literals numbers = some total)
    (given : ∀ l ∈ literals, l.Holds (Comparison.Holds v)) : total.Holds v := by
  induction literals generalizing numbers total with
  | nil =>
    cases numbers <;> cases sums
    have := of_zero (K := K)
    grind [Bound.Holds, Polynomial.value, Combination.value]
  | cons literal literals ih =>
    cases numbers with
    | nil => cases sums
    | cons n numbers =>
      simp [weightedSum, Option.bind_eq_some_iff, guard] at sums
      obtain ⟨nonzero, b, says, rest, others, rfl⟩ := sums
      exact addTo_holds v (by grind) (boundOf_holds v says (by grind)) (ih others (by grind))

/-- What `farkas` derives is true under every assignment. -/
theorem farkas_sound {literals derived : List (Literal Comparison)} {numbers : List Rat}
    (accepted : farkas literals numbers = some derived) : ∃ l ∈ derived, l.Holds (Comparison.Holds v) := by
  simp [farkas, Option.any_eq_true, Bound.isContradiction] at accepted
  obtain ⟨⟨total, sums, cancels, absurd⟩, rfl⟩ := accepted
  have fails : ¬ total.Holds v := by
    have := total.unknowns.value_collect v
    rw [cancels, Combination.value] at this
    have := of_sign (K := K) total.constant
    grind [Bound.Holds, Polynomial.value]
  have ⟨l, mem, broken⟩ : ∃ l ∈ literals, ¬ l.Holds (Comparison.Holds v) := by
    simpa using mt (weightedSum_holds v sums) fails
  exact ⟨l.negated, List.mem_map_of_mem mem, l.negated_holds.mpr broken⟩

end Kern
