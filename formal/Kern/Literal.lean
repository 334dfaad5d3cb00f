/-! An atom or its negation. -/

namespace Kern

structure Literal (Atom : Type) where
  isPositive : Bool
  atom : Atom
  deriving DecidableEq

variable {Atom : Type}

def Literal.negated (l : Literal Atom) : Literal Atom := { l with isPositive := !l.isPositive }

def Literal.Holds (truth : Atom → Prop) (l : Literal Atom) : Prop :=
  if l.isPositive then truth l.atom else ¬ truth l.atom

theorem Literal.negated_holds {truth : Atom → Prop} (l : Literal Atom) :
    l.negated.Holds truth ↔ ¬ l.Holds truth := by
  grind [Holds, negated]

end Kern
