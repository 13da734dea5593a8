/** The previews of the commands that let a run go on: resume, "wake now" and "retry now". */
import * as Effect from "effect/Effect"
import { type EarlyEnd, findWaitToEndEarly } from "../../../store/commands/completeWaitEarly.ts"
import { progressOf, stateToken } from "../../../store/commands/state.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { refusalFor } from "../../values/refusals.ts"
import type { Change } from "../lookAhead/lookAhead.ts"
import type { Consequences } from "../lookAhead/model.ts"
import { predictDrive } from "../lookAhead/predictDrive.ts"
import { findLiveRun, type Run } from "../openRun.ts"

export interface CommandPreview extends Consequences {
  readonly round: number
  readonly flow: string
  /** Another run waits for this one, and what that does next is not foreseen. */
  readonly hasDependents: boolean
  /** The descendants that a resume frees and those that stay held, and the queue items that then go to workers. */
  readonly family?: { readonly freed: number; readonly staysHeld: number; readonly queueItems: number }
  /** The ancestor whose quarantine still holds the run. */
  readonly heldThrough?: string
  /** The token that ties the command to this preview. A run that is under way keeps changing, so it has none. */
  readonly state?: string
}

/** What a command is held to. Source lines and messages are left out: they differ between builds that do the same. */
export const shownOf = ({ outcome, cause, nodes, calls, loops, unseenFlows, withdraws, undos }: Consequences) => [
  outcome,
  cause,
  nodes,
  calls,
  loops,
  unseenFlows,
  withdraws,
  undos
]

const isParked = ({ status }: Run) => status === "suspended" || status === "quarantined"

const previewOf = Effect.fnUntraced(function* (env: Environment, run: Run, change: Change) {
  const { reader } = env
  const progress = yield* Effect.promise(() => progressOf(reader.client, run))
  const { consequences } = yield* predictDrive(env, run, change)
  const opening = yield* Effect.promise(() => reader.opening(run.no, run.round).catch(() => undefined))
  const [flow, round] = [opening?.flow ?? run.flow, opening?.undoing?.round ?? run.round]
  const dependents = yield* Effect.promise(() => reader.dependents(run.no))
  const preview: CommandPreview = { ...consequences, round, flow, hasDependents: dependents.length > 0 }
  return isParked(run) ? { ...preview, state: stateToken(progress, shownOf(consequences)) } : preview
})

/** As if the run had no family. `previewFamilyResume` adds that. */
export const previewResume = Effect.fnUntraced(function* (env: Environment, runId: string) {
  const run = yield* findLiveRun(env, runId)
  return yield* isParked(run) ? previewOf(env, run, { kind: "resume" }) : refusalFor("run_not_parked")
})

export const previewEarlyEnd = Effect.fnUntraced(function* (
  env: Environment,
  runId: string,
  waitId: number,
  command?: EarlyEnd
) {
  const run = yield* findLiveRun(env, runId)
  const wait = yield* Effect.promise(() => findWaitToEndEarly(env.reader.client, run, waitId, command))
  return yield* typeof wait === "string" ? refusalFor(wait) : previewOf(env, run, { kind: "endWait", name: wait.name })
})
