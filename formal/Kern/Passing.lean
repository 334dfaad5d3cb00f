import Kern.Claims

/-! When the gate passes, in terms of the evidence alone. -/

namespace Kern
open Verdict

def Verdict.IsAgainst (v : Verdict) : Prop := v = F ∨ v = B

/-- The body has evidence in favour, and so has each of its parts that was not just skipped. -/
def Supported (evidence : List Evidence) (body : Body) : Prop :=
  (∃ e ∈ evidence, e.body = body ∧ e.verdict = T) ∧
  ∀ e ∈ evidence, e.body = body → e.outcome ≠ .skipped →
    ∃ s ∈ evidence, s.body = body ∧ s.part = e.part ∧ s.verdict = T

/-! ### Lemmas -/

section
variable {vs : List Verdict} {evidence : List Evidence} {body : Body} {part : String} {c : Claim}

private theorem joinAll_against : (joinAll vs).IsAgainst ↔ ∃ v ∈ vs, v.IsAgainst := by
  grind [joinAll_eq, IsAgainst]

private theorem worst_against : (worst vs).IsAgainst ↔ ∃ v ∈ vs, v.IsAgainst := by
  grind [worst, IsAgainst]

private theorem joinAll_true : joinAll vs = T ↔ T ∈ vs ∧ ¬ (joinAll vs).IsAgainst := by
  grind [joinAll_eq, IsAgainst]

private theorem worst_true : worst vs = T ↔ T ∈ vs ∧ ∀ v ∈ vs, v = T := by
  grind [worst, cases Verdict]

private theorem worst_congr {others : List Verdict} (same : ∀ v, v ∈ vs ↔ v ∈ others) :
    worst vs = worst others := by
  simp only [worst, same]

private theorem not_skipped {e : Evidence} (measured : e.verdict ≠ N) : e.outcome ≠ .skipped :=
  fun h => measured (by rw [Evidence.verdict, h]; rfl)

private theorem part_against : (partVerdict evidence body part).IsAgainst ↔
    ∃ e ∈ evidence, e.body = body ∧ e.part = part ∧ e.verdict.IsAgainst := by
  simp only [partVerdict, joinAll_against, List.mem_map, List.mem_filter]
  grind

private theorem body_against : (bodyVerdict evidence body).IsAgainst ↔
    ∃ e ∈ evidence, e.body = body ∧ e.verdict.IsAgainst := by
  simp only [bodyVerdict, worst_against, List.mem_map, List.mem_filter]
  constructor
  · rintro ⟨_, ⟨_, _, rfl⟩, h⟩
    grind [part_against.mp h]
  · rintro ⟨e, mem, same, h⟩
    have : e.outcome ≠ .skipped := not_skipped (by grind [IsAgainst])
    exact ⟨_, ⟨e, by grind, rfl⟩, part_against.mpr ⟨e, mem, same, rfl, h⟩⟩

private theorem join_against : c.join.IsAgainst ↔ ∃ e ∈ c.evidence, e.verdict.IsAgainst := by
  simp only [Claim.join, joinAll_against, List.mem_map]
  constructor
  · rintro ⟨_, ⟨_, _, rfl⟩, h⟩
    grind [body_against.mp h]
  · rintro ⟨e, mem, h⟩
    exact ⟨_, ⟨e, mem, rfl⟩, body_against.mpr ⟨e, mem, rfl, h⟩⟩

private theorem part_true (clean : ∀ e ∈ evidence, ¬ e.verdict.IsAgainst) :
    partVerdict evidence body part = T ↔ ∃ e ∈ evidence, e.body = body ∧ e.part = part ∧ e.verdict = T := by
  have : ¬ (partVerdict evidence body part).IsAgainst := by grind [part_against]
  rw [partVerdict, joinAll_true, ← partVerdict]
  simp [this, and_assoc]

private theorem body_true (clean : ∀ e ∈ evidence, ¬ e.verdict.IsAgainst) :
    bodyVerdict evidence body = T ↔ Supported evidence body := by
  simp only [bodyVerdict, worst_true, List.forall_mem_map]
  simp only [List.mem_map, List.mem_filter, part_true clean, Supported]
  have := @not_skipped
  grind

private theorem body_measured (clean : ∀ e ∈ evidence, ¬ e.verdict.IsAgainst) :
    bodyVerdict evidence body ≠ N ↔ Supported evidence body := by
  have : ¬ (bodyVerdict evidence body).IsAgainst := by grind [body_against]
  rw [← body_true clean]
  cases h : bodyVerdict evidence body <;> simp_all [IsAgainst]

end

/-! ### Theorems -/

/-- A claim is F or B exactly when some evidence is. No other evidence or setting hides that. -/
theorem claim_fails_iff (c : Claim) : c.verdict.IsAgainst ↔ ∃ e ∈ c.evidence, e.verdict.IsAgainst := by
  rw [← join_against]
  grind [Claim.verdict, IsAgainst]

/-- A claim is T exactly when there is no refutation, there is support, each required source has support,
and so has each body that is not optional. -/
theorem claim_passes_iff (c : Claim) :
    c.verdict = T ↔
      (∀ e ∈ c.evidence, ¬ e.verdict.IsAgainst) ∧
      (∃ e ∈ c.evidence, Supported c.evidence e.body) ∧
      (∀ source ∈ c.requires, ∃ e ∈ c.evidence, e.body.1 = source ∧ Supported c.evidence e.body) ∧
      (∀ e ∈ c.evidence, e.body ∉ c.optional → Supported c.evidence e.body) := by
  by_cases clean : ∀ e ∈ c.evidence, ¬ e.verdict.IsAgainst
  · have unrefuted : ¬ c.join.IsAgainst := by grind [join_against]
    have joined : c.join = T ↔ ∃ e ∈ c.evidence, Supported c.evidence e.body := by
      rw [Claim.join, joinAll_true, ← Claim.join]
      simp [unrefuted, body_true clean]
    have passes : c.verdict = T ↔ c.join = T ∧ ¬ c.hasGap := by grind [Claim.verdict]
    simp only [passes, joined, Claim.hasGap, decide_eq_true_eq, body_measured clean]
    grind
  · have := (claim_fails_iff c).mpr (by simpa using clean)
    grind [IsAgainst]

theorem claim_ignores_order_and_repetition (c : Claim) {evidence : List Evidence}
    (same : ∀ e, e ∈ evidence ↔ e ∈ c.evidence) : { c with evidence }.verdict = c.verdict := by
  have parts : partVerdict evidence = partVerdict c.evidence := by
    funext _ _
    exact joinAll_ignores_order_and_repetition (by simp [same])
  have bodies : bodyVerdict evidence = bodyVerdict c.evidence := by
    funext _
    exact worst_congr (by simp [parts, same])
  have joins : { c with evidence }.join = c.join :=
    joinAll_ignores_order_and_repetition (by simp [same, bodies])
  simp [Claim.verdict, Claim.hasGap, joins, bodies, same]

/-- A part that is B, such as a test that has both passed and failed, keeps its claim at B. -/
theorem claim_keeps_conflict (c : Claim) {earlier : List Evidence} {body : Body} {part : String}
    (conflict : partVerdict earlier body part = B) (more : earlier ⊆ c.evidence) : c.verdict = B := by
  have inPart : partVerdict c.evidence body part = B :=
    joinAll_never_leaves_conflict conflict (List.map_subset _ (List.filter_subset _ more))
  obtain ⟨e, mem, rfl, rfl, against⟩ := part_against.mp (Or.inr inPart)
  have : e.outcome ≠ .skipped := not_skipped (by grind [IsAgainst])
  have inBody : bodyVerdict c.evidence e.body = B :=
    if_pos (List.mem_map.mpr ⟨e, by grind, inPart⟩)
  have : c.join = B := by
    rw [Claim.join, joinAll_eq, if_pos (Or.inl (List.mem_map.mpr ⟨e, mem, inBody⟩))]
  simp [Claim.verdict, this]

/-- A conflict between two bodies can turn to F, since a body is a conjunction before it joins. -/
example :
    let conflict : List Evidence := [⟨("proof", ""), "", .refuted⟩, ⟨("test", ""), "a", .passed⟩]
    Claim.verdict { evidence := conflict } = B ∧
    Claim.verdict { evidence := ⟨("test", ""), "b", .failed⟩ :: conflict } = F := by
  decide

/-- A run exits with 0 exactly when some claim counts, and each one that counts is T. -/
theorem run_passes_iff (claims : List Claim) :
    exitCode claims = 0 ↔ (∃ c ∈ claims, c.counts) ∧ ∀ c ∈ claims, c.counts → c.verdict = T := by
  have : exitCode claims = 0 ↔ runVerdict claims = T := by grind [exitCode]
  simp only [this, runVerdict, worst_true, List.forall_mem_map]
  simp only [List.mem_map, List.mem_filter]
  grind

/-- One refutation in a claim that is not waived makes the run F or B, whatever else it holds. -/
theorem refutation_never_passes {claims : List Claim} {c : Claim} {e : Evidence}
    (inRun : c ∈ claims) (notWaived : c.isWaived = false)
    (inClaim : e ∈ c.evidence) (against : e.verdict.IsAgainst) : (runVerdict claims).IsAgainst := by
  have : e.outcome ≠ .skipped := not_skipped (by grind [IsAgainst])
  have counts : c.counts := by grind [Claim.counts, Claim.isSkipped]
  exact worst_against.mpr ⟨c.verdict, by grind, (claim_fails_iff c).mpr ⟨e, inClaim, against⟩⟩

end Kern
