/** Holds a run and its descendants until someone resumes it. */
import { quarantine } from "../../store/commands/quarantine.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export const makeQuarantine = (parts: WriteParts) => (runId: string, by: By & { readonly reason: string }) =>
  transact(parts, by, ({ at }) => quarantine(runId, { ...by, at }))
