/** Decides about steps that are held because they may repeat an earlier irreversible call. */
import { decideRepeat, type RepeatChoice } from "../../store/commands/repeat.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export const makeDecideRepeat =
  (parts: WriteParts) => (runId: string, stepKeys: ReadonlyArray<string>, choice: RepeatChoice, by: By) =>
    transact(parts, by, (stamp) => decideRepeat(runId, stepKeys, choice, stamp))
