import * as Effect from "effect/Effect"
import { ExecutionIdentityConflict } from "../../flow/FlowRuntime/errors.ts"
import type { PrismaClient } from "../../store/database/Database.ts"
import { findPrunedRun } from "../../store/retention/prunedRuns.ts"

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
