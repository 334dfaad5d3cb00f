/-! `common_divisor` and `round_bound` of `kern/checker/polynomials.py`. -/

namespace Kern

def numeratorsGcd (numbers : List Rat) : Nat := numbers.foldr (fun c => c.num.natAbs.gcd) 0

def denominatorsLcm (numbers : List Rat) : Nat := numbers.foldr (fun c => c.den.lcm) 1

def commonDivisor (numbers : List Rat) : Rat := (numeratorsGcd numbers : Rat) / denominatorsLcm numbers

def roundBound (step constant : Rat) (isStrict : Bool) : Rat :=
  ((if isStrict then (constant / step).floor + 1 else -(-constant / step).floor : Int) : Rat) * step

private theorem lcm_pos (numbers : List Rat) : 0 < denominatorsLcm numbers := by
  induction numbers with
  | nil => decide
  | cons c _ ih => exact Nat.lcm_pos c.den_pos ih

private theorem divides {numbers : List Rat} {c : Rat} (mem : c ∈ numbers) :
    numeratorsGcd numbers ∣ c.num.natAbs ∧ c.den ∣ denominatorsLcm numbers := by
  induction mem with
  | head => exact ⟨Nat.gcd_dvd_left .., Nat.dvd_lcm_left ..⟩
  | tail _ _ ih =>
    exact ⟨Nat.dvd_trans (Nat.gcd_dvd_right ..) ih.1, Nat.dvd_trans ih.2 (Nat.dvd_lcm_right ..)⟩

theorem commonDivisor_divides {numbers : List Rat} {c : Rat} (mem : c ∈ numbers) :
    ∃ k : Int, c = k * commonDivisor numbers := by
  obtain ⟨a, ha⟩ := Int.ofNat_dvd_left.mpr (divides mem).1
  obtain ⟨b, hb⟩ := (divides mem).2
  have fraction : c = c.num / c.den := by rw [← Rat.mkRat_eq_div, Rat.mkRat_self]
  have : (c.den : Rat) ≠ 0 := by simp [c.den_nz]
  have : (b : Rat) ≠ 0 := by have := lcm_pos numbers; simp; grind
  refine ⟨a * b, ?_⟩
  simp only [ha, Rat.intCast_mul, Rat.intCast_natCast] at fraction
  simp only [commonDivisor, hb, Rat.intCast_mul, Rat.natCast_mul, Rat.intCast_natCast]
  grind

theorem commonDivisor_positive {numbers : List Rat} {c : Rat} (mem : c ∈ numbers) (nonzero : c ≠ 0) :
    0 < commonDivisor numbers := by
  have := Nat.pos_of_dvd_of_pos (divides mem).1 (by simpa using nonzero)
  rw [commonDivisor, Rat.lt_div_iff (Rat.natCast_pos.mpr (lcm_pos numbers))]
  simpa [Rat.natCast_pos]

/-- On the multiples of `step`, the rounded bound says just what the bound said. -/
theorem roundBound_exact {step : Rat} (positive : 0 < step) (k : Int) (constant : Rat) (isStrict : Bool) :
    k * step + roundBound step constant isStrict ≤ 0 ↔
      if isStrict then k * step + constant < 0 else k * step + constant ≤ 0 := by
  have scale (m : Int) : k * step + m * step ≤ 0 ↔ k + m ≤ 0 := by
    have := Rat.mul_pos_iff_of_pos_right (a := (k + m : Int)) positive
    rw [Rat.intCast_pos, Rat.intCast_add] at this
    grind
  rw [roundBound, scale]
  cases isStrict
  · have := Rat.floor_lt_iff (a := -constant / step) (x := k)
    rw [Rat.div_lt_iff positive] at this
    grind
  · have := Rat.floor_lt_iff (a := constant / step) (x := -k)
    rw [Rat.div_lt_iff positive, Rat.intCast_neg] at this
    grind

end Kern
