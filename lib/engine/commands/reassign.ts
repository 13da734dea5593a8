/** Gives an open question, and any later attempt at it, to other people and groups. */
import { reassign } from "../../store/commands/reassign.ts"
import { type By, type Check, transact, type WriteParts } from "./transact.ts"

export const makeReassign =
  (parts: WriteParts) =>
  <E = never>(waitId: number, assignees: ReadonlyArray<string>, by: By, check?: Check<E>) =>
    transact(parts, by, (stamp) => reassign(waitId, assignees, stamp), check)
