/** Lets the id of a pruned run, and so its key, start a new run. */
import { freeId } from "../../store/retention/prunedRuns.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export const makeFreeId = (parts: WriteParts) => (runId: string, by: By) =>
  transact(parts, by, (stamp) => freeId(runId, stamp))
