/** `Control`, over one engine. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { CurrentExecutionIds, fresh, keyedId } from "../../flow/Flow/executionIds.ts"
import { checkAnswerBounds } from "../../flow/human/bounds.ts"
import { answer, completionBySignal, signal } from "../../store/commands/complete.ts"
import { reassign } from "../../store/commands/reassign.ts"
import { decideRepeat } from "../../store/commands/repeat.ts"
import { noteCaller } from "../../store/commands/reword.ts"
import { resolveRollbacks } from "../../store/commands/rollbacks.ts"
import { quarantine } from "../../store/commands/steer.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { decideRestoredItems } from "../../store/queue/restoredItems.ts"
import { freeId } from "../../store/retention/prunedRuns.ts"
import type { News } from "../../store/write/changes.ts"
import { admit } from "../runtime/admit.ts"
import { makeAdoptions } from "./adopt.ts"
import { cancelRun } from "../runtime/cancel.ts"
import { checkFlows } from "../analysis/check/flows.ts"
import { checkRun } from "../analysis/check/runs.ts"
import { foresee } from "../analysis/preview/forecast.ts"
import { findUnrunnable } from "../analysis/check/unrunnable.ts"
import { previewFamilyResume } from "../analysis/preview/family.ts"
import { previewerOf, previewHastening } from "../analysis/preview/previews.ts"
import type { By } from "../values/By.ts"
import type { Check, Control, StartRequest } from "./Control.ts"
import { noSuchFlow, Refusal } from "../values/Refusal.ts"
import type { CommandParts } from "./CommandParts.ts"
import { previewDecision } from "../analysis/preview/decision.ts"
import { decideOutcome } from "./decide.ts"
import { hastenWait } from "./hasten.ts"
import { checkFamilyState, resumeRun } from "./resume.ts"
import { successText } from "../values/exits.ts"
import { checkId, checkName } from "../values/limits.ts"
import { decodePayload, preview } from "../analysis/planPreview.ts"
import { meantAnswer } from "../runtime/questions/meantAnswer.ts"
import { refreshQuestion, wasShown } from "../runtime/questions/reword.ts"
import { orRefuse, type RefusalCode, refusing } from "../values/refusals.ts"
import { prunePlans, pruneRuns } from "../services/retention/prune.ts"
import { makeRetries } from "./retry.ts"
import type { makeLifecycle } from "../runtime/lifecycle.ts"

const invalid = (code: string, message: string) => new Refusal({ kind: "invalid", code, message })

const named = ({ registry }: CommandParts, flow: string) =>
  Effect.suspend(() => {
    const registration = registry.get(flow)
    return registration && !registration.implied ? Effect.succeed(registration) : Effect.fail(noSuchFlow())
  })

const start = Effect.fnUntraced(function* (core: CommandParts, request: StartRequest, by: By) {
  const registration = yield* named(core, request.flow)
  if (request.id !== undefined && request.key !== undefined) {
    return yield* new Refusal({ kind: "malformed", code: "id_and_key", message: "Give an id or a key, not both." })
  }
  if (request.key !== undefined) checkId("The key", request.key)
  if (request.requestId !== undefined) checkId("The request id", request.requestId)
  const { flow } = registration
  const admitted = Effect.gen(function* () {
    const payload = yield* decodePayload(flow, request.payload)
    const key = request.id === undefined ? (request.key ?? flow.idempotencyKey?.(payload)) : undefined
    const ids = yield* CurrentExecutionIds
    const seed = key ?? (ids === fresh && request.requestId ? `request/${request.requestId}` : undefined)
    const executionId = request.id ?? (seed === undefined ? yield* ids.mint(flow, payload) : keyedId(flow._tag, seed))
    const hasThrowawayId = ids === fresh && (request.id ?? seed) === undefined
    const run = yield* admit(
      core,
      flow,
      { executionId, payload, key, hasThrowawayId },
      { ...by, passwords: request.passwords }
    )
    return { id: executionId, existed: !run?.isNew && (request.id ?? key) !== undefined }
  })
  return yield* Effect.mapError(Effect.setContext(admitted, core.registry.servicesOf(registration)), (error) =>
    Schema.isSchemaError(error)
      ? invalid("payload_invalid", `The payload does not fit the flow: ${error.message.slice(0, 2_000)}`)
      : new Refusal({ kind: "conflict", code: error.pruned ? "run_pruned" : error.code, message: `${error.message}.` })
  )
}, refusing)

/** Gives a command, unless `check` objects to it in the same transaction. */
const checked = <E>(
  { writer }: CommandParts,
  check: Check<E> | undefined,
  make: () => (tx: Transaction, news: News) => Promise<RefusalCode | undefined>
): Effect.Effect<void, Refusal | E> =>
  Effect.promise(async () => {
    const command = make()
    return writer.command(async (tx, news): Promise<Effect.Effect<void, Refusal | E>> => {
      const objection = await check?.(tx)
      return objection === undefined ? orRefuse(Effect.succeed(await command(tx, news))) : Effect.fail(objection)
    })
  }).pipe(refusing, Effect.flatten)

export const makeControl = (core: CommandParts): Omit<Control["Service"], keyof ReturnType<typeof makeLifecycle>> => {
  const { writer, registry } = core
  const stamp = (by: By) => ({ ...by, at: core.now() })
  const previewer = previewerOf(core)
  return {
    flows: () => registry.named(),
    start: (request, by) => Effect.map(start(core, request, by), ({ id }) => id),
    startOrJoin: (request, by) => start(core, request, by),
    preview: (flow, payload) =>
      Effect.flatMap(named(core, flow), (found) =>
        Effect.setContext(preview(found, payload), registry.servicesOf(found))
      ),
    resume: (runId, by, state) =>
      Effect.flatMap(checkFamilyState(previewer, runId, state), (own) => resumeRun(core, runId, () => stamp(by), own)),
    previewResume: (runId, options) => previewFamilyResume(previewer, runId, options),
    hasten: (command, runId, waitId, by, state) => hastenWait(core, { command, runId, waitId }, () => stamp(by), state),
    previewHastening: (runId, waitId) => previewHastening(core, runId, waitId),
    cancel: (runId, by) => orRefuse(Effect.orDie(Effect.suspend(() => cancelRun(core, runId, stamp(by))))),
    quarantine: (runId, by) =>
      orRefuse(Effect.promise(() => writer.command(quarantine(runId, { ...by, at: core.now() })))),
    resolveRollbacks: (runId, by) => orRefuse(Effect.promise(() => writer.command(resolveRollbacks(runId, stamp(by))))),
    signal: (runId, name, value, by) =>
      orRefuse(
        Effect.promise(async () => {
          checkName("The signal's name", `WaitFor/${name}`)
          const given = [runId, name, successText("The signal's value", value), stamp(by)] as const
          return writer.raw(signal(...given), { completes: completionBySignal(...given) })
        })
      ),
    refreshQuestion: (waitId) => refreshQuestion(core, waitId),
    // While the store cannot be written, a question can still be read.
    noteRead: (waitId, actor, revision) =>
      Effect.ignore(
        Effect.tryPromise(() =>
          writer.command((tx) => noteCaller(tx, waitId, "readBy", actor, (detail) => wasShown(detail, revision)))
        )
      ),
    answer: (waitId, value, { revision, ...by }, check) => {
      const excess = checkAnswerBounds(value)
      if (excess !== undefined) return Effect.fail(invalid("answer_invalid", excess))
      const command = (meant: typeof value) => () =>
        answer(waitId, successText("The answer", meant), stamp(by), (detail) => wasShown(detail, revision, by.actor))
      return refreshQuestion(core, waitId).pipe(
        Effect.andThen(meantAnswer(core.reader, waitId, value)),
        Effect.flatMap((meant) => checked(core, check, command(meant)))
      )
    },
    reassign: (waitId, assignees, by, check) => checked(core, check, () => reassign(waitId, assignees, stamp(by))),
    foresee: (waitId, value) =>
      Effect.flatMap(meantAnswer(core.reader, waitId, value), (meant) => foresee(core, waitId, meant)),
    decide: (runId, key, decision, by, state) =>
      orRefuse(Effect.suspend(() => decideOutcome(core, runId, key, decision, stamp(by), state))),
    decideRepeat: (runId, keys, decision, by) =>
      orRefuse(Effect.promise(() => writer.command(decideRepeat(runId, keys, decision, stamp(by))))),
    previewDecision: (runId, key) => previewDecision(core, runId, key),
    adoptions: makeAdoptions(core),
    retries: makeRetries(core),
    checkFlows: (services, reader) =>
      Effect.suspend(() => {
        registry.beneath = Context.merge(registry.beneath, services)
        return checkFlows(core, reader)
      }),
    findUnrunnable: findUnrunnable(core),
    checkRun: (reader, runNo) => checkRun(core, reader, runNo),
    pruneRuns: (keepMillis, onPruned) => pruneRuns(core, keepMillis, onPruned),
    prunePlans: prunePlans(core),
    decideRestoredItems: (decision, queue, by) =>
      refusing(Effect.promise(() => writer.command(decideRestoredItems(decision, queue, stamp(by))))),
    freeId: (runId, by) => orRefuse(Effect.promise(() => writer.command(freeId(runId, stamp(by)))))
  }
}
