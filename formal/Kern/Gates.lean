/-! The gates of `kern/checker/circuits.py`, with their folding of constants and of repeated inputs. -/

namespace Kern

/-- kern builds each term once, so Python's `is` is equality here. -/
inductive Formula
  | on
  | input (id : Nat)
  | not (a : Formula)
  | and (a b : Formula)
  | iff (a b : Formula)
  | ite (condition a b : Formula)
  deriving DecidableEq

namespace Formula

def eval (inputs : Nat → Bool) : Formula → Bool
  | on => true
  | input id => inputs id
  | not a => !a.eval inputs
  | and a b => a.eval inputs && b.eval inputs
  | iff a b => a.eval inputs == b.eval inputs
  | ite c a b => if c.eval inputs then a.eval inputs else b.eval inputs

def off : Formula := not on

def negated : Formula → Formula
  | not a => a
  | a => not a

/-- Without a leading negation. -/
def atom : Formula → Formula
  | not a => a
  | a => a

def both (a b : Formula) : Formula :=
  if a = off ∨ b = off ∨ a = b.negated then off
  else if a = on ∨ a = b then b
  else if b = on then a
  else and a b

def either (a b : Formula) : Formula := (both a.negated b.negated).negated

def same (a b : Formula) : Formula :=
  if a = b then on else if a = on then b else if b = on then a else iff a b

def differ (a b : Formula) : Formula :=
  if (a.atom = a ↔ b.atom = b) then (same a.atom b.atom).negated else same a.atom b.atom

def chooseByAtom (condition a b : Formula) : Formula :=
  if condition = on ∨ a = b then a
  else if a = on then either condition b
  else if a = off then both condition.negated b
  else if b = on then either condition.negated a
  else if b = off then both condition a
  else ite condition a b

def choose : (condition a b : Formula) → Formula
  | not condition, a, b => chooseByAtom condition b a
  | condition, a, b => chooseByAtom condition a b

def majority (a b c : Formula) : Formula :=
  if a = on then either b c
  else if a = off then both b c
  else if c = on then either a b
  else if c = off then both a b
  else choose (differ a b) c b

variable (inputs : Nat → Bool) (a b c : Formula)

theorem eval_negated : a.negated.eval inputs = !a.eval inputs := by
  cases a <;> simp [negated, eval]

private theorem eval_off : off.eval inputs = false := rfl

private theorem eval_atom : a.atom.eval inputs = if a.atom = a then a.eval inputs else !a.eval inputs := by
  cases a with
  | not a =>
    have : a ≠ not a := fun h => by have := congrArg sizeOf h; simp at this
    simp [atom, eval, this]
  | _ => simp [atom]

private theorem eval_both : (both a b).eval inputs = (a.eval inputs && b.eval inputs) := by
  grind [both, eval, eval_off, eval_negated]

private theorem eval_either : (either a b).eval inputs = (a.eval inputs || b.eval inputs) := by
  simp [either, eval_both, eval_negated]

theorem eval_differ : (differ a b).eval inputs = (a.eval inputs ^^ b.eval inputs) := by
  have (a b : Formula) : (same a b).eval inputs = (a.eval inputs == b.eval inputs) := by grind [same, eval]
  by_cases a.atom = a <;> by_cases b.atom = b <;>
    simp only [differ, apply_ite (eval inputs), eval_negated, this, eval_atom] <;>
    cases a.eval inputs <;> cases b.eval inputs <;> simp [*]

private theorem eval_choose :
    (choose c a b).eval inputs = if c.eval inputs then a.eval inputs else b.eval inputs := by
  have (c a b : Formula) :
      (chooseByAtom c a b).eval inputs = if c.eval inputs then a.eval inputs else b.eval inputs := by
    unfold chooseByAtom
    repeat' split
    all_goals grind [eval, eval_off, eval_negated, eval_both, eval_either]
  unfold choose
  split <;> grind [eval]

theorem eval_majority :
    (majority a b c).eval inputs = Bool.atLeastTwo (a.eval inputs) (b.eval inputs) (c.eval inputs) := by
  unfold majority Bool.atLeastTwo
  repeat' split
  all_goals grind [eval, eval_off, eval_both, eval_either, eval_choose, eval_differ]

end Formula
end Kern
