/** Records that a person has dealt with the rollbacks that an ended run owes. The reason says how. */
import { resolveRollbacks } from "../../store/commands/rollbacks.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export const makeResolveRollbacks = (parts: WriteParts) => (runId: string, by: By & { readonly reason: string }) =>
  transact(parts, by, (stamp) => resolveRollbacks(runId, stamp))
