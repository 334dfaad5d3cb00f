import Kern.Rounding

/-! Weighted sums of unknowns, and what they mean. An unknown stands for a monomial of `polynomials.py`. -/

namespace Kern

structure Unknown where
  id : Nat
  isInt : Bool
  deriving DecidableEq

abbrev Combination := List (Rat × Unknown)

namespace Combination

def scale (factor : Rat) (sum : Combination) : Combination := sum.map fun (c, x) => (factor * c, x)

def insert (c : Rat) (x : Unknown) : Combination → Combination
  | [] => [(c, x)]
  | (d, y) :: rest => if x = y then (c + d, y) :: rest else (d, y) :: insert c x rest

/-- Each unknown once, and none with a coefficient of zero. -/
def collect (sum : Combination) : Combination :=
  (sum.foldr (fun (c, x) => insert c x) []).filter (·.1 ≠ 0)

end Combination

open Lean.Grind in
/-- An ordered ring that contains the rationals. The reals are one, so a value need not be rational. -/
class Numbers (K : Type) extends
    CommRing K, LE K, LT K, Std.IsLinearOrder K, Std.LawfulOrderLT K, OrderedRing K where
  of : Rat → K
  of_add (a b : Rat) : of (a + b) = of a + of b
  of_mul (a b : Rat) : of (a * b) = of a * of b
  of_lt {a b : Rat} : of a < of b ↔ a < b

instance : Numbers Rat where
  of := id
  of_add _ _ := rfl
  of_mul _ _ := rfl
  of_lt := Iff.rfl

open Numbers

/-- A value for each unknown, which is whole if the unknown is an Int. -/
structure Assignment (K : Type) [Numbers K] where
  value : Unknown → K
  whole (x : Unknown) : x.isInt → ∃ n : Int, value x = of n

variable {K : Type} [Numbers K] (v : Assignment K)

def Combination.value : Combination → K
  | [] => 0
  | (c, x) :: rest => of c * v.value x + value rest

theorem Numbers.of_zero : (of 0 : K) = 0 := by
  have := of_add (K := K) 0 0
  rw [Rat.add_zero] at this
  grind

theorem Combination.value_append (a b : Combination) : value v (a ++ b) = value v a + value v b := by
  induction a <;> grind [value]

theorem Combination.value_scale (factor : Rat) (sum : Combination) :
    value v (scale factor sum) = of factor * value v sum := by
  induction sum <;> grind [value, scale, of_mul]

theorem Combination.value_collect (sum : Combination) : value v (collect sum) = value v sum := by
  have inserted (c x s) : value v (insert c x s) = of c * v.value x + value v s := by
    induction s <;> grind [value, insert, of_add]
  have filtered (s : Combination) : value v (s.filter (·.1 ≠ 0)) = value v s := by
    have := of_zero (K := K)
    induction s <;> grind [value]
  rw [collect, filtered]
  induction sum <;> simp [value, *]

/-- A sum over Int unknowns is a whole multiple of the common divisor of its coefficients. -/
theorem Combination.value_is_multiple (sum : Combination) (allInt : ∀ term ∈ sum, term.2.isInt) :
    ∃ k : Int, value v sum = of (k * commonDivisor (sum.map (·.1))) := by
  have divides : ∀ term ∈ sum, ∃ k : Int, term.1 = k * commonDivisor (sum.map (·.1)) :=
    fun _ mem => commonDivisor_divides (List.mem_map_of_mem mem)
  generalize commonDivisor _ = step at *
  induction sum with
  | nil => exact ⟨0, by simp [value, of_zero]⟩
  | cons term rest ih =>
    obtain ⟨k, hk⟩ := ih (fun t h => allInt t (.tail _ h)) (fun t h => divides t (.tail _ h))
    obtain ⟨m, hm⟩ := divides term (.head _)
    obtain ⟨n, hn⟩ := v.whole term.2 (allInt term (.head _))
    refine ⟨m * n + k, ?_⟩
    rw [value, hk, hm, hn, ← of_mul, ← of_add, Rat.intCast_add, Rat.intCast_mul]
    congr 1
    grind

end Kern
