/**
 * Say a question has been reworded since it was answered. The run is then held, but only at its next irreversible step.
 * A dry run may stop before that, so the steps ahead are checked here.
 */
import * as Effect from "effect/Effect"
import { staleInFamily } from "../../runtime/questions/family.ts"
import { describeStale, staleAnswers } from "../../runtime/questions/staleAnswers.ts"
import { may, will } from "./likelihood.ts"
import type { CallAhead, StepsAhead } from "./StepsAhead.ts"
import type { Consequences, NodeEffect } from "./model.ts"

/** A child or a next round is held back too, since it may have such a step. */
const isHeldBack = ({ from, tier }: CallAhead) => from.kind === "FlowCall" || tier === "irreversible"

/** Corrects `found` for a run that would be held on its way. Gives nothing if it would not. */
export const heldAhead = Effect.fnUntraced(function* (
  { dry, callsAhead }: StepsAhead,
  found: Consequences
): Effect.fn.Return<Consequences | undefined> {
  const held = callsAhead.filter((call) => isHeldBack(call) && call.begins.now >= may)
  const stale = held.length > 0 && (staleAnswers(dry.round)[0] ?? (yield* staleInFamily(dry.round))[0])
  if (!stale) return undefined

  const heldNodes = new Set(held.flatMap(({ from, node }) => (node ? [from.id] : [])))
  // The hold stops every step that has not begun by then.
  const effectOf = ({ mayRunNow, ...node }: NodeEffect): NodeEffect => {
    if (heldNodes.has(node.id)) return { ...node, effect: "wait" }
    return node.effect === "run" || mayRunNow ? { ...node, effect: "undecided", mayRunNow: true } : node
  }
  const calls = found.calls.filter(({ tier }) => tier !== "irreversible")
  return {
    ...found,
    outcome: held.some(({ begins }) => begins.now === will) ? "quarantined" : "undecided",
    cause: "plan_changed",
    message: `${describeStale(stale)} The run is held before its next step that cannot be undone.`,
    nodes: found.nodes.map(effectOf),
    calls: calls.map((call) => ({ ...call, will: 0, may: call.will + call.may }))
  }
})
