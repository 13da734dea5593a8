/** What the runs that wait for a run would do, given how it ends: its parent, that one's parent, and so on. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../../store/entries.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { any, type Likelihood, may, postponed } from "../lookAhead/likelihood.ts"
import type { Prediction } from "../lookAhead/prediction.ts"
import { predictDrive } from "../lookAhead/predictDrive.ts"
import type { CallAhead } from "../lookAhead/StepsAhead.ts"

/** A call in a run that waits, or the whole of that run if its plan cannot be followed. */
type DependentCall = Pick<CallAhead, "name" | "tier" | "begins"> & { readonly flow: string }

/** A preview is asked for often, so it follows no more runs than this, and none with more waits. */
const mostRuns = 20
const mostWaits = 1_000

export const followDependents = Effect.fnUntraced(function* (env: Environment, runNo: number, ending: Prediction) {
  const { reader } = env
  const calls: Array<DependentCall> = []
  const endings = new Map([[runNo, ending]])
  for (const [childNo, childEnding] of endings) {
    const ends = any(childEnding.succeeds, childEnding.fails)
    if (ends.ever < may) continue
    for (const no of yield* Effect.promise(() => reader.dependents(childNo))) {
      const run = yield* Effect.promise(() => reader.run({ no }))
      if (!run || endings.has(no) || hasEnded(run.status) || run.cancelRequestedAt !== null) continue
      // A quarantined run does nothing until it is resumed.
      const inTime = (likelihood: Likelihood) => (run.status === "quarantined" ? postponed(likelihood) : likelihood)
      const waits = yield* Effect.promise(() => reader.client.wait.count({ where: { runNo: no, round: run.round } }))
      const isTooLarge = waits > mostWaits || endings.size > mostRuns
      const found = isTooLarge
        ? undefined
        : yield* predictDrive(env, run, { kind: "wake" }, new Map([[childNo, childEnding]]))
      if (!found?.steps) {
        calls.push({ flow: run.flow, name: run.flow, tier: undefined, begins: inTime(ends) })
        continue
      }
      const { stored, history } = found.steps.dry.round
      const nodes = stored.waits.flatMap((wait) => (wait.childNo === childNo ? (detailOf(wait).node ?? []) : []))
      for (const { flow = history.opening.flow, name, tier, begins } of found.steps.callsAfter(nodes, run.status)) {
        calls.push({ flow, name, tier, begins: inTime(begins) })
      }
      endings.set(no, { ...found.ending, succeeds: inTime(found.ending.succeeds), fails: inTime(found.ending.fails) })
    }
  }
  return calls
})
