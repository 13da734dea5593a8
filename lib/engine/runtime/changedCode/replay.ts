/** Runs a round again on the loaded code, with nothing dispatched or written. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { lineOf } from "../../../store/history.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Registration } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { HandlerCall } from "../round/HandlerCall.ts"
import type { Rehearsal } from "../round/Mode.ts"
import type { Nodes } from "../round/Nodes.ts"
import { Round, type RoundAddress } from "../round/Round.ts"

/** Walks the plan as far as the record takes it. */
export const replay = Effect.fnUntraced(function* (
  env: Environment,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration,
  purpose: Omit<Rehearsal, "kind"> = {}
) {
  const round = new Round(env, address, stored, { kind: "rehearsal", ...purpose })
  const call = new HandlerCall(round, registration)
  return { round, call, exit: yield* Fiber.await(call.fork(call.handle())) }
})

/**
 * Tells whether the node at a position is in the arm that a replayed branch did not take. A node that was skipped for another
 * reason, such as a failure beside it or a lost race, is still a call that the plan makes.
 */
export const inUntakenArm = (nodes: Nodes): ((position: number) => boolean) => {
  const planned = nodes.plan!.nodes
  const isArm = (at: number) => planned[at]!.role === "then" || planned[at]!.role === "else"
  const isSkipped = (at: number) => nodes.seen[at] === "skipped"
  const entered = new Set(planned.flatMap(({ parent }, at) => (isArm(at) && !isSkipped(at) ? [parent] : [])))
  const isUntaken = (at: number) => isArm(at) && isSkipped(at) && entered.has(planned[at]!.parent)
  return (position) => [...lineOf(nodes.plan!, position)].some(isUntaken)
}
