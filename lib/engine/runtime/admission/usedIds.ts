import * as Effect from "effect/Effect"
import { ExecutionIdentityConflict } from "../../../flow/FlowRuntime/errors.ts"
import type { PrismaClient } from "../../../store/database/Database.ts"
import type { RunRow } from "../../../store/queries/runs.ts"
import { holdRun } from "../../../store/retention/holds.ts"
import { findPrunedRun } from "../../../store/retention/prunedRuns.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import type { Round } from "../round/Round.ts"

/** The shortest retention that may be set. */
const leastRetentionMillis = 3_600_000

/**
 * Keeps retention off a run that someone joins, and gives false if it came too late. A run that ended lately is safe for
 * long enough to be read or waited for. One that a round starts without waiting leaves no other trace, and a replay must
 * find it again.
 */
export const holdJoined = (
  { writer, now }: { readonly writer: Writer; readonly now: () => number },
  run: RunRow,
  parent: { readonly round: Round; readonly attached: boolean } | undefined
): Effect.Effect<boolean> => {
  const at = now()
  const [byNo, round] = parent ? [parent.round.address.lease.runNo, parent.round.address.ordinal] : [0, 0]
  const isOwnChild = run.parentNo === byNo && run.parentRound === round
  const isAgeing = run.finishedAt !== null && at - run.finishedAt > leastRetentionMillis / 2
  if (isOwnChild || !(isAgeing || parent?.attached === false)) return Effect.succeed(true)
  // Under the round's lease it waits out an outage, which would otherwise fail the step that asks.
  const lease = parent?.round.address.lease
  return Effect.promise(() => writer.command(holdRun(run.id, { runNo: run.no, byNo, round, at }), { lease }))
}

/** Fails if retention has deleted a run with this id, and nobody has freed the id since. */
export const refuseIfPruned = Effect.fnUntraced(function* (client: PrismaClient, executionId: string) {
  const pruned = yield* Effect.promise(() => findPrunedRun(client, executionId))
  if (!pruned) return undefined
  const { status, finishedAt } = pruned
  return yield* new ExecutionIdentityConflict({
    executionId,
    pruned: { status, finishedAt },
    message:
      `The id or key was used by the run "${executionId}", which ${status === "cancelled" ? "was cancelled" : status} at ` +
      `${new Date(finishedAt).toISOString()} and has been pruned. Nothing was started. ` +
      `To do its work again, first free its id with "signalbox runs free-id"`
  })
})
