/**
 * Takes a round as far as it goes without any step of the user's. Timers, signals and questions run on a copy of the
 * record in memory, so the real walk decides every branch and join that the record can decide.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import { FlowRuntime } from "../../../flow/FlowRuntime/port.ts"
import { builtInActions } from "../../../plan/stepKind.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Registration } from "../../runtime/code/Registry.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { HandlerCall } from "../../runtime/round/HandlerCall.ts"
import { closeParks } from "../../runtime/round/park.ts"
import { Round, type RoundAddress } from "../../runtime/round/Round.ts"
import type { Waits } from "../../runtime/round/Waits.ts"
import { lookupIn } from "../planPreview.ts"

/** A system action that the user has replaced might do anything. */
const harmlessActions = ({ services }: Registration): ReadonlySet<string> => {
  const builtIn = Context.getOrUndefined(services, FlowRuntime)?.builtIn
  const isOurs = (tag: string) => lookupIn(services)(tag)?.handler === builtIn?.(tag)?.handler
  return new Set(Object.values(builtInActions).filter(isOurs))
}

export type Stage = { readonly startedAt: number; readonly hasNewCode: boolean }

export const dryRun = Effect.fnUntraced(function* (
  env: Environment,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration,
  stage: Stage
) {
  const harmless = harmlessActions(registration)
  /** The nodes whose step or child would begin, or be entered again with nothing left to wait for. */
  const starting = new Set<string | undefined>()
  /** Those, and the timers, signals and questions that the walk comes to with nothing to wait for yet. */
  const entered = new Set<string | undefined>()
  const admits = (waits: Waits, nodeId: string | undefined, action?: AnyWithProps) => {
    const isAwaiting = nodeId !== undefined && waits.awaitedBy(nodeId).length > 0
    const isHarmless = action !== undefined && harmless.has(action.name)
    if (!isAwaiting && !isHarmless) starting.add(nodeId)
    if (!isAwaiting) entered.add(nodeId)
    return isHarmless
  }
  const round = new Round(env, address, stored, { kind: "dryRun", hasNewCode: stage.hasNewCode, admits })
  closeParks(round)
  const call = new HandlerCall(round, registration)
  const exit = yield* Fiber.await(call.fork(call.handleInTime(stage.startedAt)))
  return {
    round,
    exit,
    starting,
    broken: call.brokenCode(exit),
    entered,
    hasRecorded: round.journal.nextSeq > round.history.nextSeq
  }
})

export type DryRun = Effect.Success<ReturnType<typeof dryRun>>
