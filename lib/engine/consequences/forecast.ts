/** What an answer to an open question would lead to: the preview of a drive in which that question has its answer. */
import * as Effect from "effect/Effect"
import { tag as questionTag } from "../../flow/human/ask.ts"
import type { Json } from "../../store/entries.ts"
import type { Core } from "../Core.ts"
import { successText } from "../exits.ts"
import { Tree } from "../retry/spread.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import { type Chance, may, will } from "./chance.ts"
import { lookAhead } from "./consequences.ts"
import type { CallAhead } from "./effects.ts"
import { readRecord } from "./fit.ts"
import type { Consequences, Forecast, Foreseen } from "./model.ts"
import { completing } from "./suppose.ts"

const unknown = (reason: string): Forecast => ({ _tag: "Unknown", reason })

/** The person who answers may not be allowed to read the run, so this says less than a preview's own message. */
const withoutPlan = ({ outcome, cause }: Pick<Consequences, "outcome" | "cause">): Forecast => {
  if (outcome === "fails") return { _tag: "Known", steps: [], ending: "fails", hasDependents: false }
  if (cause === undefined) return unknown("The plan of this run's flow is not loaded.")
  return unknown(
    cause === "plan_changed"
      ? "The flow has changed since this run began, so an operator must look at it first."
      : "An operator must look at this run before it goes on."
  )
}

/** The positions of the nodes that cannot begin before the question at `nodeId`, or one that shares its answer, ends. */
const waitingFor = ({ nodes, stepAt }: Round, nodeId: string): ReadonlySet<number> | undefined => {
  const asked = stepAt.get(nodeId)
  if (!asked || firstOf(asked).action !== questionTag) return undefined
  const alike = [...stepAt].filter(
    ([id, step]) => firstOf(step).inputDigest === firstOf(asked).inputDigest && (id === nodeId || nodes.exits!.has(id))
  )
  return new Tree(nodes.plan!).spread(new Set(alike.flatMap(([id]) => nodes.positionOf(id) ?? []))).downstream
}

/** Gives nothing for a step that runs only if another fails. */
const whenOf = ({ now, ever }: Chance, isHeld: boolean): Foreseen["when"] | undefined => {
  if (!isHeld && now >= may) return now === will ? "next" : "maybe"
  return ever === will ? "later" : ever === may ? "maybe" : undefined
}

const foreseen = ({ from, flow, name, tier, begins }: CallAhead, isHeld: boolean): ReadonlyArray<Foreseen> => {
  const when = whenOf(begins, isHeld)
  const what = tier ? ({ kind: "action", name, tier } as const) : ({ kind: "flow", name } as const)
  return when ? [{ ...what, when, ...(flow === undefined ? { node: from.id } : { flow }) }] : []
}

export const foresee = Effect.fnUntraced(
  function* (core: Core, waitId: number, answer: Json) {
    const { reader } = core
    const wait = yield* Effect.promise(() => reader.wait(waitId))
    if (wait?.state !== "open" || !detailOf(wait).question) return unknown("The question is not open.")
    const run = (yield* Effect.promise(() => reader.run({ no: wait.runNo })))!
    if (run.round !== wait.round || run.cancelRequestedAt !== null) return unknown("The question is not open.")

    const stored = yield* readRecord(core, reader, run)
    const answered = completing(stored, core.now(), ({ name }) => name === wait.name, successText("The answer", answer))
    const { consequences, effects } = yield* lookAhead(core, run, answered)
    if (!effects) return withoutPlan(consequences)
    const following = waitingFor(effects.dry.round, detailOf(wait).node ?? "")
    if (!following) return unknown("The plan does not show where this answer goes.")

    // A quarantined run keeps the answer, and acts on it once it is resumed.
    const isHeld = run.status === "quarantined"
    // Whatever a parked run does next, it does because the answer has woken it.
    const follows = ({ from, begins }: CallAhead) =>
      following.has(from.index) || (run.status === "suspended" && begins.now >= may)
    const { outcome } = consequences
    return {
      _tag: "Known",
      steps: effects.callsAhead.filter(follows).flatMap((call) => foreseen(call, isHeld)),
      ending: !isHeld && (outcome === "completes" || outcome === "fails") ? outcome : "open",
      hasDependents: (yield* Effect.promise(() => reader.dependents(run.no))).length > 0
    } satisfies Forecast
  },
  Effect.catch(({ cause }) => Effect.succeed(withoutPlan({ outcome: "quarantined", cause })))
)
