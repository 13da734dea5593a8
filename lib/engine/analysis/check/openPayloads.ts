/** Finds the open runs whose plan the running code can build, and for which the code of a reload would throw. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { decodeJson } from "../../../flow/codec.ts"
import { thrownAt } from "../../../flow/declaredAt.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { ReadsLeniently } from "../../../flow/input/lenient.ts"
import { refusalsOf } from "../../../flow/interpreter/errors.ts"
import { preflight } from "../../../flow/interpreter/preflight.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import { findOpenRun, openPayloads } from "../../../store/queries/openRuns.ts"
import { yieldToEventLoop } from "../../../store/queries/query.ts"
import { parseInput } from "../../../store/records.ts"
import type { Registration } from "../../runtime/code/Registry.ts"
import { isOutOfTime, makeTrialBuild } from "../../runtime/code/trialBuilds.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { describe } from "../../values/defects.ts"
import { openRun } from "../openRun.ts"
import { lookupIn } from "../planPreview.ts"
import { describeMistake } from "./mistakes/FlowMistakes.ts"

/** A flow that a check looks at. */
export interface Subject {
  readonly flow: Flow.Any
  /** A flow that is only met in a plan runs on the implementations of the flow that leads to it. */
  readonly registration: Registration
  /** The payload that the plan which leads to it gives, if that is a constant. */
  readonly given: ReadonlyArray<unknown>
}

/** For each flow. A save should not wait longer, and a run that is passed over is only held until the next. */
const patienceMillis = 3_000

export const findBrokenRuns = Effect.fnUntraced(function* (env: Environment, subjects: ReadonlyMap<string, Subject>) {
  const { registry, reader } = env
  const build = makeTrialBuild(undefined, patienceMillis)

  const plan = (flow: Flow.Any, { services, flow: owner }: Registration, payload: unknown) => {
    // In a fleet, a flow that is only met in a plan may have its actions on another worker.
    const mayBeElsewhere = env.cluster.isShared && owner !== flow
    const refusal = preflight(build(flow, payload), lookupIn(services), refusalsOf(flow._tag))
    if (refusal && !(mayBeElsewhere && refusal.code === "unresolved_action")) throw refusal
  }

  /** What a body throws for a stored payload. One that a changed schema refuses is no slip, and is left to the run. */
  const thrownBy = (flow: Flow.Any, registration: Registration, text: string) =>
    Effect.suspend(() => decodeJson(flow.payloadSchema, parseInput(text))).pipe(
      Effect.provideService(ReadsLeniently, true),
      Effect.setContext(registry.servicesOf(registration)),
      Effect.map((payload) => attempt(() => plan(flow, registration, payload))),
      Effect.map((built) => (Exit.isFailure(built) ? { error: Cause.squash(built.cause) } : undefined)),
      Effect.catchCause(() => Effect.undefined)
    )

  const found = new Map<string, { readonly flow: string; readonly message: string }>()
  for (const [at, { no, flow, payload }] of (yield* Effect.promise(() => openPayloads(reader.client))).entries()) {
    const subject = subjects.get(flow)
    if (!subject?.registration.build || found.has(flow)) continue
    if (at % 100 === 0) yield* Effect.promise(yieldToEventLoop)
    const thrown = yield* thrownBy(subject.flow, subject.registration, payload)
    const run = thrown && !isOutOfTime(thrown.error) && (yield* Effect.promise(() => findOpenRun(reader.client, no)))
    if (!run) continue
    const opened = yield* Effect.exit(openRun(env, run))
    const before = Exit.isSuccess(opened) && opened.value.code
    // A run that the running code cannot build either must not keep every save out.
    if (!before || (yield* thrownBy(before.registration.flow, before.registration, payload))) continue
    const { error } = thrown
    const what =
      `The plan cannot be built for the open run ${JSON.stringify(run.id)}: ${opened.value.round.passwords.hide(describe(error))}\n` +
      "If that is meant, cancel the run or let it end, and save again."
    const place = (error instanceof Error ? thrownAt(error) : undefined) ?? subject.flow.declaredAt
    found.set(flow, { flow, message: describeMistake({ at: place, what }) })
  }
  return [...found.values()]
})
