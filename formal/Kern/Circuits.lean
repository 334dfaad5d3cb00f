import Kern.Gates

/-! The ripple-carry adder and the unsigned comparator of `kern/checker/circuits.py`. -/

namespace Kern
open Formula

/-- The least significant first. -/
abbrev Bits := List Formula

def Bits.value (inputs : Nat → Bool) : Bits → Nat
  | [] => 0
  | bit :: higher => (bit.eval inputs).toNat + 2 * value inputs higher

def addWithCarry : Bits → Bits → Formula → Bits × Formula
  | a :: left, b :: right, carry =>
    let higher := addWithCarry left right (majority a b carry)
    (differ (differ a b) carry :: higher.1, higher.2)
  | _, _, carry => ([], carry)

def add (left right : Bits) : Bits := (addWithCarry left right off).1

def subtract (left right : Bits) : Bits := (addWithCarry left (right.map negated) on).1

def atMostFrom : Bits → Bits → Formula → Formula
  | a :: left, b :: right, lower => atMostFrom left right (majority a.negated b lower)
  | _, _, lower => lower

def atMost (left right : Bits) : Formula := atMostFrom left right on

variable (inputs : Nat → Bool) {left right : Bits}

private theorem value_lt (bits : Bits) : bits.value inputs < 2 ^ bits.length := by
  induction bits <;> grind [Bits.value, Bool.toNat_lt]

private theorem value_inverted (bits : Bits) :
    Bits.value inputs (bits.map negated) + bits.value inputs + 1 = 2 ^ bits.length := by
  induction bits with
  | nil => rfl
  | cons bit _ _ => cases h : bit.eval inputs <;> simp [Bits.value, eval_negated, h] <;> omega

/-- At every width, the adder's bits and its carry out make up the exact sum. -/
theorem addWithCarry_correct (sameWidth : left.length = right.length) (carry : Formula) :
    let (total, carryOut) := addWithCarry left right carry
    total.length = left.length ∧
    total.value inputs + 2 ^ left.length * (carryOut.eval inputs).toNat =
      left.value inputs + right.value inputs + (carry.eval inputs).toNat := by
  induction left generalizing right carry with
  | nil => cases right <;> simp_all [addWithCarry, Bits.value]
  | cons a left ih =>
    obtain _ | ⟨b, right⟩ := right
    · cases sameWidth
    have higher := ih (Nat.succ.inj sameWidth) (majority a b carry)
    have column : ((differ (differ a b) carry).eval inputs).toNat + 2 * ((majority a b carry).eval inputs).toNat
        = (a.eval inputs).toNat + (b.eval inputs).toNat + (carry.eval inputs).toNat := by
      simp only [eval_differ, eval_majority]
      cases a.eval inputs <;> cases b.eval inputs <;> cases carry.eval inputs <;> rfl
    simp only [addWithCarry, Bits.value, List.length_cons, Nat.pow_succ', Nat.mul_assoc] at higher ⊢
    omega

private theorem total_value (sameWidth : left.length = right.length) (carry : Formula) :
    (addWithCarry left right carry).1.value inputs =
      (left.value inputs + right.value inputs + (carry.eval inputs).toNat) % 2 ^ left.length := by
  have ⟨width, sum⟩ := addWithCarry_correct inputs sameWidth carry
  rw [← sum, Nat.add_mul_mod_self_left, ← width]
  exact (Nat.mod_eq_of_lt (value_lt ..)).symm

/-- `bvadd`. -/
theorem add_correct (sameWidth : left.length = right.length) :
    (add left right).value inputs = (left.value inputs + right.value inputs) % 2 ^ left.length :=
  total_value inputs sameWidth off

/-- `bvsub`. -/
theorem subtract_correct (sameWidth : left.length = right.length) :
    (subtract left right).value inputs =
      (left.value inputs + (2 ^ left.length - right.value inputs)) % 2 ^ left.length := by
  rw [subtract, total_value inputs (by simpa using sameWidth), sameWidth]
  have := value_inverted inputs right
  congr 1
  simp only [eval, Bool.toNat_true]
  omega

private theorem atMostFrom_correct (sameWidth : left.length = right.length) (lower : Formula) :
    (atMostFrom left right lower).eval inputs ↔
      left.value inputs < right.value inputs + (lower.eval inputs).toNat := by
  induction left generalizing right lower with
  | nil => cases right <;> cases h : lower.eval inputs <;> simp_all [atMostFrom, Bits.value]
  | cons a left ih =>
    obtain _ | ⟨b, right⟩ := right
    · cases sameWidth
    simp only [atMostFrom, ih (Nat.succ.inj sameWidth), Bits.value, eval_majority, eval_negated]
    cases a.eval inputs <;> cases b.eval inputs <;> cases lower.eval inputs <;> simp <;> omega

/-- `bvule`, at every width. -/
theorem atMost_correct (sameWidth : left.length = right.length) :
    (atMost left right).eval inputs ↔ left.value inputs ≤ right.value inputs := by
  rw [atMost, atMostFrom_correct inputs sameWidth]
  exact Nat.lt_succ_iff

end Kern
