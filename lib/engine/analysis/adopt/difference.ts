/** How two plans differ, and a signature by which runs that face the same change can be adopted together. */
import { sha256 } from "../../../plan/digest.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { nodeIds } from "../../../store/history.ts"
import type { ReviewedStep } from "./answers.ts"
import { labelOf } from "./pairing.ts"

/**
 * Describes a move by the start of the address that it changes: `a.x` to `b.x` is "a to b". All the members of a
 * fan-out then move by one rule, however many a run has.
 */
const ruleOf = (from: string, to: string) => {
  let common = 0
  while (common < from.length && from.at(-1 - common) === to.at(-1 - common)) common++
  return JSON.stringify([from.slice(0, from.length - common), to.slice(0, to.length - common)])
}

const unpaired = (plan: StoredPlan, paired: ReadonlySet<number>) =>
  nodeIds(plan).flatMap((id, at) =>
    paired.has(at) ? [] : [{ id, label: labelOf(plan.nodes[at]!), tier: plan.nodes[at]!.tier }]
  )

export const compare = (before: StoredPlan, after: StoredPlan, pairs: ReadonlyMap<number, number>) => {
  const [from, to] = [nodeIds(before), nodeIds(after)]
  const calls = [...pairs].filter(([was, is]) => before.nodes[was]!.action !== undefined && from[was] !== to[is])
  return {
    removed: unpaired(before, new Set(pairs.keys())),
    added: unpaired(after, new Set(pairs.values())),
    moves: [...new Set(calls.map(([was, is]) => ruleOf(from[was]!, to[is]!)))].toSorted()
  }
}

/** It leaves out the steps that are simply kept, so runs that have come differently far can share a signature. */
export const signatureOf = (
  { flow, forgottenJoins, wouldFail }: { flow: string; forgottenJoins: Array<string>; wouldFail: boolean },
  change: ReturnType<typeof compare>,
  reviewed: ReadonlyArray<ReviewedStep>
): string => {
  const notable = reviewed
    .filter(({ fate, candidates, needsConsent }) => fate !== "kept" || candidates.length > 0 || needsConsent)
    .map(
      ({ from, action, state, fate, to, because, needsConsent, isRepeatShown, inside, repeatedBy, reworded, loop }) =>
        JSON.stringify([
          from,
          action,
          state,
          fate,
          to,
          because,
          needsConsent && repeatedBy,
          isRepeatShown,
          inside,
          ...(loop?.leftInOpenItems ?? []),
          ...reworded.map(({ name }) => name)
        ])
    )
  return sha256(JSON.stringify([flow, change, notable.toSorted(), forgottenJoins, wouldFail]))
}
