/-! Regular expressions and their derivatives, as in `kern/checker/models/regexes.py`. -/

namespace Kern

/-- Code points. -/
abbrev Word := List Nat

inductive Regex
  | none
  | emptyWord
  | range (low high : Nat)
  | concat (head tail : Regex)
  | union (left right : Regex)
  | inter (left right : Regex)
  | complement (inner : Regex)
  | star (inner : Regex)
  | loop (inner : Regex) (low high : Nat)
  deriving DecidableEq, Ord

/-- The words that are so many words of a language, joined. -/
def Power (language : Word → Prop) : Nat → Word → Prop
  | 0, w => w = []
  | n + 1, w => ∃ u v, w = u ++ v ∧ language u ∧ Power language n v

private theorem power_nil {language : Word → Prop} {n : Nat} :
    Power language n [] ↔ n = 0 ∨ language [] := by
  induction n with
  | zero => simp [Power]
  | succ n ih =>
    constructor
    · rintro ⟨u, v, joined, first, _⟩
      simp_all
    · intro h
      exact ⟨[], [], rfl, by simpa using h, ih.mpr (by grind)⟩

private theorem power_cons {language : Word → Prop} {n c : Nat} {w : Word} :
    Power language (n + 1) (c :: w) ↔ ∃ u v, w = u ++ v ∧ language (c :: u) ∧ Power language n v := by
  constructor
  · induction n with
    | zero =>
      rintro ⟨u, v, joined, first, rfl⟩
      exact ⟨w, [], by simp, by simp_all, rfl⟩
    | succ n ih =>
      rintro ⟨u, v, joined, first, rest⟩
      cases u with
      | nil =>
        obtain ⟨u, v', rfl, head, tail⟩ := ih (by simp_all)
        exact ⟨u, v', rfl, head, [], v', rfl, first, tail⟩
      | cons d u => exact ⟨u, v, by grind, by grind, rest⟩
  · rintro ⟨u, v, rfl, head, tail⟩
    exact ⟨c :: u, v, rfl, head, tail⟩

namespace Regex

/-- The language of an expression, as SMT-LIB defines it. -/
def Has : Regex → Word → Prop
  | none, _ => False
  | emptyWord, w => w = []
  | range low high, w => ∃ c, w = [c] ∧ low ≤ c ∧ c ≤ high
  | concat a b, w => ∃ u v, w = u ++ v ∧ a.Has u ∧ b.Has v
  | union a b, w => a.Has w ∨ b.Has w
  | inter a b, w => a.Has w ∧ b.Has w
  | complement a, w => ¬ a.Has w
  | star a, w => ∃ n, Power a.Has n w
  | loop a low high, w => ∃ n, low ≤ n ∧ n ≤ high ∧ Power a.Has n w

def all : Regex := complement none

def nullable : Regex → Bool
  | none | range .. => false
  | emptyWord | star _ => true
  | concat a b | inter a b => a.nullable && b.nullable
  | union a b => a.nullable || b.nullable
  | complement a => !a.nullable
  | loop a low high => low ≤ high && (low = 0 || a.nullable)

theorem nullable_correct (r : Regex) : r.nullable ↔ r.Has [] := by
  induction r with
  | concat a b iha ihb =>
    simp only [nullable, Has, Bool.and_eq_true, iha, ihb]
    exact ⟨fun h => ⟨[], [], rfl, h⟩, by rintro ⟨u, v, joined, h⟩; simp_all⟩
  | star a _ => exact ⟨fun _ => ⟨0, rfl⟩, fun _ => rfl⟩
  | loop a low high ih =>
    simp only [nullable, Has, power_nil]
    exact ⟨fun h => ⟨low, by grind⟩, by grind⟩
  | _ => grind [nullable, Has]

def alternatives : Regex → List Regex
  | none => []
  | union a b => a.alternatives ++ b.alternatives
  | r => [r]

def conditions : Regex → List Regex
  | complement none => []
  | inter a b => a.conditions ++ b.conditions
  | r => [r]

/-- As sets, unions and intersections leave an expression finitely many derivatives. -/
def asSet (parts : List Regex) : List Regex := (parts.mergeSort fun a b => (compare a b).isLE).eraseDups

def nest (join : Regex → Regex → Regex) (neutral : Regex) : List Regex → Regex
  | [] => neutral
  | [only] => only
  | first :: rest => join first (nest join neutral rest)

def anyOf (regexes : List Regex) : Regex :=
  let parts := regexes.flatMap alternatives
  if all ∈ parts then all else nest union none (asSet parts)

def allOf (regexes : List Regex) : Regex :=
  let parts := regexes.flatMap conditions
  if none ∈ parts then none else nest inter all (asSet parts)

def joined (head tail : Regex) : Regex :=
  if head = none ∨ tail = emptyWord then head
  else if tail = none ∨ head = emptyWord then tail
  else concat head tail

def followed (head tail : Regex) : Regex := anyOf (head.alternatives.map (joined · tail))

def opposite : Regex → Regex
  | complement inner => inner
  | r => complement r

private theorem alternatives_has {r : Regex} {w : Word} : (∃ p ∈ r.alternatives, p.Has w) ↔ r.Has w := by
  fun_induction alternatives r <;> grind [Has]

private theorem conditions_has {r : Regex} {w : Word} : (∀ p ∈ r.conditions, p.Has w) ↔ r.Has w := by
  fun_induction conditions r <;> grind [Has]

private theorem mem_asSet {r : Regex} {parts : List Regex} : r ∈ asSet parts ↔ r ∈ parts := by
  simp [asSet]

private theorem nest_union {parts : List Regex} {w : Word} :
    (nest union none parts).Has w ↔ ∃ p ∈ parts, p.Has w := by
  fun_induction nest union none parts <;> simp_all [Has]

private theorem nest_inter {parts : List Regex} {w : Word} :
    (nest inter all parts).Has w ↔ ∀ p ∈ parts, p.Has w := by
  fun_induction nest inter all parts <;> simp_all [Has, all]

private theorem anyOf_has {regexes : List Regex} {w : Word} :
    (anyOf regexes).Has w ↔ ∃ r ∈ regexes, r.Has w := by
  have flat : (∃ p ∈ regexes.flatMap alternatives, p.Has w) ↔ ∃ r ∈ regexes, r.Has w := by
    have := @alternatives_has
    grind
  have everything : all.Has w := by simp [all, Has]
  rw [← flat]
  simp only [anyOf]
  split
  · grind
  · simp only [nest_union, mem_asSet]

theorem allOf_correct {regexes : List Regex} {w : Word} : (allOf regexes).Has w ↔ ∀ r ∈ regexes, r.Has w := by
  have flat : (∀ p ∈ regexes.flatMap conditions, p.Has w) ↔ ∀ r ∈ regexes, r.Has w := by
    have := @conditions_has
    grind
  have nothing : ¬ none.Has w := by simp [Has]
  rw [← flat]
  simp only [allOf]
  split
  · grind
  · simp only [nest_inter, mem_asSet]

private theorem joined_has {a b : Regex} {w : Word} : (joined a b).Has w ↔ (concat a b).Has w := by
  unfold joined
  split
  next h => rcases h with rfl | rfl <;> simp [Has]
  next =>
    split
    next h =>
      rcases h with rfl | rfl
      · simp [Has]
      · exact ⟨fun has => ⟨[], w, rfl, rfl, has⟩, by rintro ⟨_, _, rfl, rfl, has⟩; exact has⟩
    next => rfl

private theorem followed_has {a b : Regex} {w : Word} :
    (followed a b).Has w ↔ ∃ u v, w = u ++ v ∧ a.Has u ∧ b.Has v := by
  simp only [followed, anyOf_has, List.mem_map]
  constructor
  · rintro ⟨_, ⟨p, mem, rfl⟩, has⟩
    obtain ⟨u, v, split, head, tail⟩ := joined_has.mp has
    exact ⟨u, v, split, alternatives_has.mp ⟨p, mem, head⟩, tail⟩
  · rintro ⟨u, v, split, head, tail⟩
    obtain ⟨p, mem, head⟩ := alternatives_has.mpr head
    exact ⟨_, ⟨p, mem, rfl⟩, joined_has.mpr ⟨u, v, split, head, tail⟩⟩

theorem opposite_correct {r : Regex} {w : Word} : r.opposite.Has w ↔ ¬ r.Has w := by
  unfold opposite
  split <;> simp [Has]

/-- What is left of a language's words after the letter `c`. -/
def after (c : Nat) : Regex → Regex
  | none | emptyWord => none
  | range low high => if low ≤ c ∧ c ≤ high then emptyWord else none
  | concat a b => if a.nullable then anyOf [followed (a.after c) b, b.after c] else followed (a.after c) b
  | union a b => anyOf [a.after c, b.after c]
  | inter a b => allOf [a.after c, b.after c]
  | complement a => (a.after c).opposite
  | star a => followed (a.after c) (star a)
  | loop a low high =>
    if high = 0 ∨ high < low then none else followed (a.after c) (loop a (low - 1) (high - 1))

private theorem concat_cons {a b : Regex} {c : Nat} {w : Word} : (concat a b).Has (c :: w) ↔
    (∃ u v, w = u ++ v ∧ a.Has (c :: u) ∧ b.Has v) ∨ (a.Has [] ∧ b.Has (c :: w)) := by
  constructor
  · rintro ⟨u, v, split, head, tail⟩
    cases u with
    | nil => simp_all
    | cons d u => exact .inl ⟨u, v, by grind, by grind, tail⟩
  · rintro (⟨u, v, rfl, h⟩ | h)
    · exact ⟨c :: u, v, rfl, h⟩
    · exact ⟨[], c :: w, rfl, h⟩

/-- A derivative holds exactly the rest of each word that begins with its letter. -/
theorem after_correct (r : Regex) (c : Nat) (w : Word) : (r.after c).Has w ↔ r.Has (c :: w) := by
  induction r generalizing w with
  | none | emptyWord => simp [after, Has]
  | range low high => simp only [after]; split <;> simp [Has] <;> grind
  | concat a b iha ihb =>
    rw [concat_cons, ← nullable_correct]
    simp only [after]
    split <;> simp [anyOf_has, followed_has, *]
  | union a b iha ihb => simp [after, anyOf_has, Has, *]
  | inter a b iha ihb => simp [after, allOf_correct, Has, *]
  | complement a ih => simp [after, opposite_correct, Has, ih]
  | star a ih =>
    simp only [after, followed_has, ih, Has]
    constructor
    · rintro ⟨u, v, split, head, n, tail⟩
      exact ⟨n + 1, power_cons.mpr ⟨u, v, split, head, tail⟩⟩
    · rintro ⟨_ | n, power⟩
      · simp [Power] at power
      · obtain ⟨u, v, split, head, tail⟩ := power_cons.mp power
        exact ⟨u, v, split, head, n, tail⟩
  | loop a low high ih =>
    simp only [after]
    constructor
    · split
      · simp [Has]
      · simp only [followed_has, ih, Has]
        rintro ⟨u, v, split, head, n, _, _, tail⟩
        exact ⟨n + 1, by omega, by omega, power_cons.mpr ⟨u, v, split, head, tail⟩⟩
    · rintro ⟨_ | n, _, _, power⟩
      · simp [Power] at power
      · obtain ⟨u, v, split, head, tail⟩ := power_cons.mp power
        rw [if_neg (by omega), followed_has]
        exact ⟨u, v, split, (ih u).mpr head, n, by omega, by omega, tail⟩

end Regex

end Kern
