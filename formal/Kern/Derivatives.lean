import Kern.Literal
import Kern.Regex

/-! The `derivatives` rule of `kern/checker/rules/regexes.py`. -/

namespace Kern

open Regex

def maxCodePoint : Nat := 0x2FFFF

/-- Where a range that can match a word's first letter begins, and where it has ended. -/
def borders : Regex → List Nat
  | .none | emptyWord => []
  | range low high => [low, high + 1]
  | concat a b => if a.nullable then borders a ++ borders b else borders a
  | union a b | inter a b => borders a ++ borders b
  | complement a | star a | loop a .. => borders a

/-- The derivatives by one letter from each stretch between borders. -/
def moves (r : Regex) : List Regex := ((0 :: borders r).eraseDups.filter (· ≤ maxCodePoint)).map r.after

/-- Whether the search ends within so many steps, and meets no expression that holds the empty word. -/
def findsNoWord : Nat → (pending done : List Regex) → Bool
  | _, [], _ => true
  | 0, _, _ => false
  | steps + 1, r :: pending, done =>
    if r ∈ done then findsNoWord steps pending done
    else !r.nullable && findsNoWord steps (moves r ++ pending) (r :: done)

/-- Each literal says that one and the same word is in a language, or that it is not. -/
def derivatives (steps : Nat) (literals : List (Literal Regex)) : Option (List (Literal Regex)) :=
  let languages := literals.map fun l => if l.isPositive then l.atom else l.atom.opposite
  if findsNoWord steps [allOf languages] [] then some (literals.map (·.negated)) else .none

private theorem after_same {r : Regex} {c d : Nat} (alike : ∀ b ∈ borders r, b ≤ c ↔ b ≤ d) :
    r.after c = r.after d := by
  induction r with
  | range low high =>
    have := alike low (by simp [borders])
    have := alike (high + 1) (by simp [borders])
    grind [after]
  | _ => grind [after, borders]

private theorem nearest_below (points : List Nat) (c : Nat) :
    ∃ d ∈ 0 :: points, d ≤ c ∧ ∀ b ∈ points, b ≤ c → b ≤ d := by
  induction points with
  | nil => simp
  | cons p points ih =>
    obtain ⟨d, _, _, _⟩ := ih
    by_cases p ≤ c ∧ d ≤ p
    · exact ⟨p, by grind⟩
    · exact ⟨d, by grind⟩

/-- No letter of the alphabet leads anywhere else than the few that `moves` tries. -/
theorem moves_complete (r : Regex) {c : Nat} (valid : c ≤ maxCodePoint) : r.after c ∈ moves r := by
  obtain ⟨d, mem, below, nearest⟩ := nearest_below (borders r) c
  rw [after_same (d := d) (by grind)]
  exact List.mem_map.mpr ⟨d, List.mem_filter.mpr ⟨List.mem_eraseDups.mpr mem, by grind⟩, rfl⟩

private theorem closure {steps : Nat} {pending done : List Regex} (ends : findsNoWord steps pending done)
    (visited : ∀ r ∈ done, ¬ r.nullable ∧ ∀ next ∈ moves r, next ∈ done ∨ next ∈ pending) :
    ∃ states : List Regex, (∀ r, r ∈ pending ∨ r ∈ done → r ∈ states) ∧
      ∀ r ∈ states, ¬ r.nullable ∧ ∀ next ∈ moves r, next ∈ states := by
  fun_induction findsNoWord steps pending done with
  | case1 _ done => exact ⟨done, by simp, by simpa using visited⟩
  | case2 => contradiction
  | case3 steps r pending done seen ih =>
    obtain ⟨states, _, closed⟩ := ih ends (by grind)
    exact ⟨states, by grind, closed⟩
  | case4 steps r pending done _ ih =>
    obtain ⟨states, _, closed⟩ := ih (by grind) (by grind)
    exact ⟨states, by grind, closed⟩

private theorem no_word {states : List Regex}
    (closed : ∀ r ∈ states, ¬ r.nullable ∧ ∀ next ∈ moves r, next ∈ states)
    (w : Word) (valid : ∀ c ∈ w, c ≤ maxCodePoint) : ∀ r ∈ states, ¬ r.Has w := by
  induction w with
  | nil => exact fun r mem has => (closed r mem).1 ((nullable_correct r).mpr has)
  | cons c w ih =>
    intro r mem has
    have next := (closed r mem).2 _ (moves_complete r (valid c (by simp)))
    exact ih (by grind) _ next ((after_correct r c w).mpr has)

/-- What `derivatives` derives is true of every string. -/
theorem derivatives_sound {steps : Nat} {literals derived : List (Literal Regex)}
    (accepted : derivatives steps literals = some derived) (w : Word) (valid : ∀ c ∈ w, c ≤ maxCodePoint) :
    ∃ l ∈ derived, l.Holds (·.Has w) := by
  simp only [derivatives] at accepted
  split at accepted
  next ends =>
    obtain ⟨states, reached, closed⟩ := closure ends (by simp)
    have excluded := no_word closed w valid _ (reached _ (.inl (List.mem_singleton_self _)))
    rw [allOf_correct] at excluded
    simp only [List.forall_mem_map, Classical.not_forall] at excluded
    obtain ⟨l, mem, fails⟩ := excluded
    cases accepted
    refine ⟨l.negated, List.mem_map.mpr ⟨l, mem, rfl⟩, ?_⟩
    have := @opposite_correct l.atom w
    grind [Literal.negated, Literal.Holds]
  next => contradiction

end Kern
