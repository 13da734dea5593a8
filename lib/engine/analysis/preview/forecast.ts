/** What an answer to an open question would lead to: the preview of a drive in which that question has its answer. */
import * as Effect from "effect/Effect"
import type { Json } from "../../../store/entries.ts"
import type { Step } from "../../../store/history.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { successText } from "../../values/exits.ts"
import { firstOf, type Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { type Likelihood, may, postponed, will } from "../lookAhead/likelihood.ts"
import { predictDrive } from "../lookAhead/predictDrive.ts"
import type { Consequences } from "../lookAhead/model.ts"
import type { CallAhead } from "../lookAhead/StepsAhead.ts"
import { followDependents } from "./dependents.ts"

/** What an answer would lead to, supposing that every step succeeds. */
export type Forecast =
  | { readonly _tag: "Unknown"; readonly reason: string }
  | {
      readonly _tag: "Known"
      /** In the order of the plan. */
      readonly steps: ReturnType<typeof foreseen>
      /** What becomes of the run after them. It is `open` while it has more to wait for or to decide. */
      readonly ending: "completes" | "fails" | "open"
      /** Another run waits for this one. What that does once this one ends is among the steps, and not in the ending. */
      readonly hasDependents: boolean
    }

const unknown = (reason: string): Forecast => ({ _tag: "Unknown", reason })

/** The person who answers may not be allowed to read the run, so this says less than a preview's own message. */
const withoutPlan = ({ outcome, cause }: Consequences): Forecast => {
  if (outcome === "fails") return { _tag: "Known", steps: [], ending: "fails", hasDependents: false }
  if (cause === undefined) return unknown("The plan of this run's flow is not loaded.")
  return unknown(
    cause === "plan_changed"
      ? "The flow has changed since this run began, so an operator must look at it first."
      : "An operator must look at this run before it goes on."
  )
}

/** The node of a question, and those that share its answer. It has none if a step asked it from inside. */
const askersOf = ({ nodes, stepAt }: Round, nodeId: string): ReadonlyArray<string> => {
  const asked = stepAt.get(nodeId)
  if (asked?.kind !== "question") return []
  const isAlike = (step: Step) => firstOf(step).inputDigest === firstOf(asked).inputDigest
  return [...stepAt].flatMap(([id, step]) => (id === nodeId || (isAlike(step) && nodes.exits!.has(id)) ? [id] : []))
}

/**
 * `next` follows with nothing else to wait for, `later` only after some other wait, and `maybe` depends on a result that
 * does not exist yet. Gives nothing for a step that runs only if another fails.
 */
const whenOf = ({ now, ever }: Likelihood) => {
  if (now >= may) return now === will ? "next" : "maybe"
  return ever === will ? "later" : ever === may ? "maybe" : undefined
}

/** A step that an answer leads to, or a child or a next round whose own steps cannot be known yet. */
const foreseen = (call: Pick<CallAhead, "name" | "tier" | "flow"> & Partial<CallAhead>, begins: Likelihood) => {
  const { from, flow, name, tier } = call
  const when = whenOf(begins)
  if (!when) return []
  const place: { readonly node?: string; readonly flow?: string } = flow === undefined ? { node: from!.id } : { flow }
  return [{ kind: tier ? "action" : "flow", name, ...(tier && { tier }), when, ...place } as const]
}

export const foresee = Effect.fnUntraced(function* (
  env: Environment,
  waitId: number,
  answer: Json
): Effect.fn.Return<Forecast> {
  const { reader } = env
  const wait = yield* Effect.promise(() => reader.wait(waitId))
  if (wait?.state !== "open" || !detailOf(wait).question) return unknown("The question is not open.")
  const run = (yield* Effect.promise(() => reader.run({ no: wait.runNo })))!
  if (run.round !== wait.round || run.cancelRequestedAt !== null) return unknown("The question is not open.")

  const answered = { kind: "endWait", name: wait.name, exit: successText("The answer", answer) } as const
  const { consequences, steps, ending } = yield* predictDrive(env, run, answered)
  if (!steps) return withoutPlan(consequences)
  const askers = askersOf(steps.dry.round, detailOf(wait).node ?? "")
  if (askers.length === 0) return unknown("The plan does not show where this answer goes.")

  // A quarantined run keeps the answer, and acts on it once it is resumed.
  const isHeld = run.status === "quarantined"
  const calls = [...steps.callsAfter(askers, run.status), ...(yield* followDependents(env, run.no, ending))]
  const { outcome } = consequences
  return {
    _tag: "Known",
    steps: calls.flatMap((call) => foreseen(call, isHeld ? postponed(call.begins) : call.begins)),
    ending: !isHeld && (outcome === "completes" || outcome === "fails") ? outcome : "open",
    hasDependents: (yield* Effect.promise(() => reader.dependents(run.no))).length > 0
  }
})
