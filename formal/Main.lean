import Kern.Circuits
import Kern.Claims
import Kern.Derivatives
import Kern.Farkas
import Kern.Resolution

/-! Runs the definitions that the theorems are about: one answer for each line of standard input.

A line is words. A list is its length and then its items, and a Boolean is 0 or 1.
-/

open Kern

abbrev Reader := StateT (List String) Option

def word : Reader String
  | [] => none
  | first :: rest => some (first, rest)

def natural : Reader Nat := do (← word).toNat?

def flag : Reader Bool := return (← natural) != 0

def rational : Reader Rat := return mkRat (← (← word).toInt?) (← natural)

def list {α : Type} (item : Reader α) : Reader (List α) := do (List.range (← natural)).mapM fun _ => item

def oneOf {α : Type} (table : List (String × α)) : Reader α := do table.lookup (← word)

def verdict : Reader Verdict := oneOf [("N", .N), ("T", .T), ("F", .F), ("B", .B)]

def outcome : Reader Outcome := oneOf [
  ("proved", .proved), ("passed", .passed), ("refuted", .refuted), ("failed", .failed),
  ("conflict", .conflict), ("unknown", .unknown), ("timeout", .timeout), ("unchecked", .unchecked),
  ("unsupported", .unsupported), ("errored", .errored), ("starved", .starved), ("skipped", .skipped),
  ("vacuous", .vacuous)]

def body : Reader Body := return (← word, ← word)

def evidence : Reader Evidence := return ⟨← body, ← word, ← outcome⟩

def claim : Reader Claim := return ⟨← list evidence, ← list word, ← list body, ← flag⟩

def literal {Atom : Type} (atom : Reader Atom) : Reader (Literal Atom) := return ⟨← flag, ← atom⟩

def clause : Reader Clause := list (literal natural)

def summand : Reader (Rat × Unknown) := return (← rational, ⟨← natural, ← flag⟩)

def polynomial : Reader Polynomial := return ⟨← list summand, ← rational⟩

def comparison : Reader Comparison := do
  match ← word with
  | "<=" => return .atMost (← polynomial) (← polynomial)
  | "=" => return .equal (← polynomial) (← polynomial)
  | "other" => return .other
  | _ => failure

/-- Atom 0 is the constant, as in a clause. -/
def bits : Reader Bits := list do
  let ⟨isPositive, id⟩ ← literal natural
  let atom := if id = 0 then Formula.on else .input id
  return if isPositive then atom else .not atom

partial def regex : Reader Regex := do
  match ← word with
  | "none" => return .none
  | "empty" => return .emptyWord
  | "range" => return .range (← natural) (← natural)
  | "concat" => return .concat (← regex) (← regex)
  | "union" => return .union (← regex) (← regex)
  | "inter" => return .inter (← regex) (← regex)
  | "complement" => return .complement (← regex)
  | "star" => return .star (← regex)
  | "loop" => return .loop (← regex) (← natural) (← natural)
  | _ => failure

def spaced (words : List String) : String := " ".intercalate words

def showList {α : Type} (item : α → String) (items : List α) : String :=
  spaced (toString items.length :: items.map item)

def showVerdict : Verdict → String
  | .N => "N" | .T => "T" | .F => "F" | .B => "B"

def showPolynomial (p : Polynomial) : String :=
  let summand := fun (c, x) => s!"{c.num} {c.den} {x.id} {x.isInt.toNat}"
  s!"{showList summand p.unknowns} {p.constant.num} {p.constant.den}"

def showComparison : Comparison → String
  | .atMost left right => s!"<= {showPolynomial left} {showPolynomial right}"
  | .equal left right => s!"= {showPolynomial left} {showPolynomial right}"
  | .other => "other"

def showDerived {Atom : Type} (atom : Atom → String) : Option (List (Literal Atom)) → String
  | some derived => showList (fun l => s!"{l.isPositive.toNat} {atom l.atom}") derived
  | none => "rejected"

def showFormula : Formula → String
  | .on => "true"
  | .input id => toString id
  | .not a => s!"not {showFormula a}"
  | .and a b => s!"and {showFormula a} {showFormula b}"
  | .iff a b => s!"= {showFormula a} {showFormula b}"
  | .ite c a b => s!"ite {showFormula c} {showFormula a} {showFormula b}"

def showRegex : Regex → String
  | .none => "none"
  | .emptyWord => "empty"
  | .range low high => s!"range {low} {high}"
  | .concat a b => s!"concat {showRegex a} {showRegex b}"
  | .union a b => s!"union {showRegex a} {showRegex b}"
  | .inter a b => s!"inter {showRegex a} {showRegex b}"
  | .complement a => s!"complement {showRegex a}"
  | .star a => s!"star {showRegex a}"
  | .loop a low high => s!"loop {showRegex a} {low} {high}"

def answer : Reader String := do
  match ← word with
  | "verdicts" =>
    let verdicts ← list verdict
    return spaced ([joinAll verdicts, worst verdicts].map showVerdict)
  | "run" =>
    let claims ← list claim
    let each := fun (c : Claim) => s!"{showVerdict c.join} {showVerdict c.verdict}"
    return s!"{showVerdict (runVerdict claims)} {exitCode claims} {showList each claims}"
  | "resolve" => return showDerived toString (resolve (← clause) (← list clause))
  | "farkas" => return showDerived showComparison (farkas (← list (literal comparison)) (← list rational))
  | "derivatives" => return showDerived showRegex (derivatives 1000000 (← list (literal regex)))
  | "bvadd" => return showList showFormula (add (← bits) (← bits))
  | "bvsub" => return showList showFormula (subtract (← bits) (← bits))
  | "bvule" => return showFormula (atMost (← bits) (← bits))
  | _ => failure

def main : IO Unit := do
  let input ← IO.getStdin
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    match answer (line.trimAscii.toString.splitOn " ") with
    | some (text, []) => IO.println text
    | _ => throw (.userError s!"cannot read the question: {line}")
