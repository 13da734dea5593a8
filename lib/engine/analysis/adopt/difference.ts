/** How two plans differ, and a signature that is equal for runs which adopt the same change at the same price. */
import { sha256 } from "../../../plan/digest.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { nodeIds } from "../../../store/history.ts"
import type { ReviewedStep } from "./answers.ts"
import type { Proposal } from "./model.ts"
import { labelOf } from "./pairing.ts"

/** What a move does to the start of an address. A fan-out moves by one rule, however many members a run has. */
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

/** Steps that are plainly kept are not in it, so it does not matter how far a run has come. */
export const signatureOf = (
  { flow, forgottenJoins, wouldFail }: Pick<Proposal, "flow" | "forgottenJoins" | "wouldFail">,
  change: ReturnType<typeof compare>,
  reviewed: ReadonlyArray<ReviewedStep>
): string => {
  const notable = reviewed
    .filter(({ fate, candidates, needsConsent }) => fate !== "kept" || candidates.length > 0 || needsConsent)
    .map(({ from, action, state, fate, to, because, needsConsent, isRepeatShown, inside, repeatedBy, reworded }) =>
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
        ...reworded.map(({ name }) => name)
      ])
    )
  return sha256(JSON.stringify([flow, change, notable.toSorted(), forgottenJoins, wouldFail]))
}
