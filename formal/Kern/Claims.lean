import Kern.Belnap

/-! Evidence, claims and runs, as in `kern/verdict/{evidence,claims}.py`. `Passing` has the theorems. -/

namespace Kern
open Verdict

inductive Outcome
  | proved | passed | refuted | failed | conflict
  | unknown | timeout | unchecked | unsupported | errored | starved | skipped | vacuous
  deriving DecidableEq

def Outcome.verdict : Outcome → Verdict
  | proved | passed => T
  | refuted | failed => F
  | conflict => B
  | _ => N

/-- A source and an origin. -/
abbrev Body := String × String

structure Evidence where
  body : Body
  part : String
  outcome : Outcome

def Evidence.verdict (e : Evidence) : Verdict := e.outcome.verdict

/-- Observations of one part join. -/
def partVerdict (evidence : List Evidence) (body : Body) (part : String) : Verdict :=
  joinAll ((evidence.filter fun e => e.body = body ∧ e.part = part).map (·.verdict))

/-- The parts of one body must all hold, but for those that were only skipped. -/
def bodyVerdict (evidence : List Evidence) (body : Body) : Verdict :=
  let counted := evidence.filter fun e => e.body = body ∧ e.outcome ≠ .skipped
  worst (counted.map fun e => partVerdict evidence body e.part)

structure Claim where
  evidence : List Evidence
  requires : List String := []
  optional : List Body := []
  isWaived : Bool := false

namespace Claim

def join (c : Claim) : Verdict := joinAll (c.evidence.map fun e => bodyVerdict c.evidence e.body)

def hasGap (c : Claim) : Bool :=
  let isMeasured (e : Evidence) := bodyVerdict c.evidence e.body ≠ N
  (∃ source ∈ c.requires, ¬ ∃ e ∈ c.evidence, e.body.1 = source ∧ isMeasured e)
    ∨ ∃ e ∈ c.evidence, ¬ isMeasured e ∧ e.body ∉ c.optional

def verdict (c : Claim) : Verdict := if c.hasGap ∧ c.join = T then N else c.join

def isSkipped (c : Claim) : Bool := !c.evidence.isEmpty && c.evidence.all (·.outcome = .skipped)

/-- Whether the run's verdict takes this claim in. -/
def counts (c : Claim) : Bool := !c.isWaived && (!c.requires.isEmpty || !c.isSkipped)

end Claim

def runVerdict (claims : List Claim) : Verdict := worst ((claims.filter (·.counts)).map (·.verdict))

def exitCode (claims : List Claim) : Nat :=
  match runVerdict claims with
  | T => 0 | F => 1 | N => 3 | B => 4

end Kern
