import { TokenParsed } from "../../../flow/deferred/token.ts"
import type { PrismaClient, Transaction } from "../../../store/database/Database.ts"
import { Reader } from "../../../store/Reader.ts"
import { deleteItem, type OldRun, queueWaits } from "../../../store/retention/runs.ts"
import { executionIdOf } from "../../../flow/roundIds.ts"

/**
 * Deletes the queue items of these runs. An item's id is derived from its run's id, so a new run with that id would
 * take the old item for its own, and wait for ever.
 */
export const forgetItemsOf = async (tx: Transaction, runs: ReadonlyArray<OldRun>): Promise<void> => {
  const reader = new Reader(tx as PrismaClient)
  const ids = new Map(runs.map(({ no, id }) => [no, id]))
  const flows = new Map<string, string>()
  for (const { runNo, round, name } of await queueWaits(tx, [...ids.keys()])) {
    const executionId = executionIdOf(ids.get(runNo)!, round)
    const flowName = flows.get(executionId) ?? (await reader.opening(runNo, round)).flow
    flows.set(executionId, flowName)
    const id = new TokenParsed({ flowName, executionId, deferredName: name }).asToken
    await deleteItem(tx, name.slice(0, name.lastIndexOf("/")), id)
  }
}
