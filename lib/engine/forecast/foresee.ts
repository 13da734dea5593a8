/** What an answer to an open question would lead to. Nothing is dispatched or written. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { decodeJson } from "../../flow/codec.ts"
import { isOutcome } from "../../flow/Flow/outcome.ts"
import type { Json } from "../../store/entries.ts"
import type { Core } from "../Core.ts"
import { rehearse } from "../round/rehearse.ts"
import { detailOf } from "../round/Waits.ts"
import type { Forecast } from "./model.ts"
import { Outlook, type Prospect } from "./Outlook.ts"

const unknown = (reason: string): Forecast => ({ _tag: "Unknown", reason })

const endingOf = ({ exit, lead }: Prospect) => {
  if (lead.isBlocked || lead.isUndecided) return "open"
  if (!exit) return "completes"
  return Exit.isFailure(exit) ? "fails" : isOutcome(exit.value) && exit.value._tag !== "Done" ? "open" : "completes"
}

export const foresee = Effect.fnUntraced(function* (
  core: Core,
  waitId: number,
  answer: Json
): Effect.fn.Return<Forecast> {
  const { reader, registry } = core
  const wait = yield* Effect.promise(() => reader.wait(waitId))
  const question = wait && detailOf(wait).question
  if (wait?.state !== "open" || !question) return unknown("The question is not open.")
  const run = (yield* Effect.promise(() => reader.run({ no: wait.runNo })))!
  const opening = yield* Effect.promise(() => reader.opening(run.no, wait.round))
  const registration = yield* Effect.promise(() => registry.find(opening.flow, run.no, reader))
  if (!registration?.build) return unknown("The plan of this run's flow is not loaded.")

  const address = { lease: { runNo: run.no, epoch: run.epoch }, runId: run.id, ordinal: wait.round }
  const stored = yield* Effect.promise(() => reader.round(run.no, wait.round))
  const { round, broken, finding } = yield* rehearse(core, address, stored, registration)
  if (broken || finding)
    return unknown("The flow has changed since this run began, so an operator must look at it first.")

  const { flow } = registration
  const decoding = Effect.orDie(decodeJson(flow.payloadSchema, JSON.parse(opening.payload)))
  const payload = yield* Effect.setContext(decoding, registry.servicesOf(registration))
  const graph = registration.build(payload)
  const outlook = new Outlook({
    settled: round.nodes.exits!,
    hasBegun: (nodeId) => round.stepAt.has(nodeId) || round.childAt.has(nodeId),
    isSkipped: (nodeId) => round.nodes.stateOf(nodeId) === "skipped",
    question: question.name,
    answer
  })
  const prospect = outlook.follow(graph, flow._tag)
  if (!outlook.hasMetQuestion) return unknown("The plan does not show where this answer goes.")
  const hasDependents = (yield* Effect.promise(() => reader.dependents(run.no))).length > 0
  return { _tag: "Known", steps: outlook.steps, ending: endingOf(prospect), hasDependents }
})
