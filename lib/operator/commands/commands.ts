/** What operators do to runs. The engine audits each command in the transaction that carries it out. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import type { Decision } from "../../engine/commands/decide.ts"
import { RunCommands } from "../../engine/commands/RunCommands.ts"
import type { StartRequest } from "../../engine/commands/start.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import type { RepeatChoice } from "../../store/commands/repeat.ts"
import type { Json } from "../../store/entries.ts"
import { authorise } from "../access/permissions.ts"
import { requireFlow } from "../flows/flows.ts"
import { getRun } from "../run/run.ts"
import { requireRun } from "../search/runList.ts"
import { type Copying, fillSecrets } from "../secrets/fillSecrets.ts"

/** A text column ends at its first NUL, which would lose the rest of the reason. */
export const by = ({ name }: Principal, reason?: string) => ({
  actor: name,
  reason: reason?.trim().replaceAll("\0", "\ufffd") || undefined
})

export const startRun = Effect.fnUntraced(function* (
  principal: Principal,
  request: StartRequest & Copying & { readonly reason?: string }
) {
  yield* authorise(principal, "start runs")
  const filled = yield* fillSecrets(yield* requireFlow(request.flow), request)
  const { id, existed } = yield* (yield* RunCommands).startOrJoin(
    { ...request, ...filled },
    by(principal, request.reason)
  )
  // A plain repeat gets the very reply that the first start got.
  return existed && request.requestId !== undefined ? { id, existed } : { id }
})

/** `state` is that of the preview which the person has seen. */
export interface Tied {
  readonly reason?: string | undefined
  readonly state?: string | undefined
}

export const reasonRequired = () =>
  new Refusal({ kind: "invalid", code: "reason_required", message: "Give a reason for the quarantine." })

/** Gives a command, and then the run as it stands. */
export const steer = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  command: (commands: RunCommands["Service"]) => Effect.Effect<void, Refusal>
) {
  yield* authorise(principal, "steer runs")
  yield* requireRun(id)
  yield* RunCommands.use(command)
  return yield* getRun(principal, id)
})

export const resumeRun = (principal: Principal, id: string, reason?: string, state?: string) =>
  steer(principal, id, (commands) => commands.resume(id, by(principal, reason), state))

export const cancelRun = (principal: Principal, id: string, reason?: string) =>
  steer(principal, id, (commands) => commands.cancel(id, by(principal, reason)))

export const quarantineRun = (principal: Principal, id: string, why: string) =>
  steer(principal, id, (commands) => {
    const { actor, reason } = by(principal, why)
    return reason === undefined ? Effect.fail(reasonRequired()) : commands.quarantine(id, { actor, reason })
  })

export const freeRunId = Effect.fnUntraced(function* (principal: Principal, id: string, reason?: string) {
  yield* authorise(principal, "steer runs")
  yield* (yield* RunCommands).freeId(id, by(principal, reason))
  return { id }
})

const noteRequired = (about: string) =>
  new Refusal({ kind: "invalid", code: "note_required", message: `Say what was done about ${about}.` })

export const resolveRollbacks = (principal: Principal, id: string, note: string) =>
  steer(principal, id, (commands) => {
    const { actor, reason } = by(principal, note)
    return reason === undefined
      ? Effect.fail(noteRequired("the rollbacks"))
      : commands.resolveRollbacks(id, { actor, reason })
  })

export const skipUndo = (principal: Principal, id: string, undo: number, note: string) =>
  steer(principal, id, (commands) => {
    const { actor, reason } = by(principal, note)
    return reason === undefined ? Effect.fail(noteRequired("the undo")) : commands.skipUndo(id, undo, { actor, reason })
  })

export const signalRun = (principal: Principal, id: string, name: string, value: Json, reason?: string) =>
  steer(principal, id, (commands) => commands.signal(id, name, value, by(principal, reason)))

export const decideRepeat = (
  principal: Principal,
  id: string,
  request: { readonly steps: ReadonlyArray<string>; readonly decision: RepeatChoice; readonly reason?: string }
) =>
  steer(principal, id, (commands) =>
    commands.decideRepeat(id, request.steps, request.decision, by(principal, request.reason))
  )

export const decideStep = (
  principal: Principal,
  id: string,
  key: string,
  decision: Decision,
  { reason, state }: Tied
) => steer(principal, id, (commands) => commands.decide(id, key, decision, by(principal, reason), state))
