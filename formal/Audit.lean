import Lean

/-! Prints each public theorem under `Kern/` with its axioms, which must give `axioms.txt`.

Fails on any declaration that rests on an axiom beyond Lean's own three, and on any definition that runs
as other code than the theorems are about.
-/

open Lean

def standardAxioms := [``propext, ``Classical.choice, ``Quot.sound]

def audit (name : Name) (info : ConstantInfo) : CoreM (Option String) := do
  let axioms ← collectAxioms name
  if let some other := axioms.find? (· ∉ standardAxioms) then
    throwError "{name} rests on the axiom {other}"
  let env ← getEnv
  if isExtern env name || (Compiler.getImplementedBy? env name).isSome then
    throwError "{name} runs as other code than its definition"
  -- What Lean generates for a definition has no place in the source.
  let isWritten := (← findDeclarationRanges? name).isSome && !env.isProjectionFn name
  let isListed := info matches .thmInfo _ && isWritten && !isPrivateName name
  return if isListed then some s!"{name}: {(axioms.map toString).qsort (· < ·) |>.toList}" else none

unsafe def main : IO Unit := do
  let files := (← System.FilePath.walkDir "Kern").filter (·.extension == some "lean")
  let modules ← files.mapM (moduleNameOfFileName · none)
  initSearchPath (← findSysroot)
  enableInitializersExecution
  let env ← importModules (modules.map fun module => { module }) {} (loadExts := true)
  let constants := modules.flatMap fun module => env.header.moduleData[(env.getModuleIdx? module).get!]!.constants
  let auditAll := constants.filterMapM fun info => audit info.name info
  let (lines, _) ← auditAll.toIO { fileName := "", fileMap := default } { env }
  (lines.qsort (· < ·)).forM IO.println
