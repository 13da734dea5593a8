/** A loop may have made one payment 90,000 times. A person is asked about those once, with their count. */
import { sha256 } from "../../../plan/digest.ts"
import type { AllowedRepeat } from "../../../store/irreversibleCalls.ts"
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { append } from "../../values/maps.ts"
import type { KeptKeys } from "./KeptKeys.ts"

const withoutIndexes = (address: string | undefined) => address?.replaceAll(/\.each\.\d+/g, ".each")

/**
 * A row for each attempt, or for all that differ only in their item. `allowed` are those that no guard is to take a
 * new step for a repeat of: those that need consent, and those that an undo has `takenBack`.
 */
export const repeatRows = (
  attempts: ReadonlyArray<IrreversibleAttempt>,
  keptKeys: KeptKeys,
  takenBack: ReadonlyArray<IrreversibleAttempt>
) => {
  const needsConsent = ({ id }: IrreversibleAttempt) => !keptKeys.promised.has(id)
  const groups = new Map<string, Array<IrreversibleAttempt>>()
  const allowed = new Map<string, Array<string>>()
  for (const { id, seenAt } of takenBack) append(allowed, seenAt.runId, id)
  for (const attempt of attempts) {
    const { id, action, state, round, node, seenAt } = attempt
    const place = [withoutIndexes(node), withoutIndexes(seenAt.node)]
    const isInItem = place[0] !== node || place[1] !== seenAt.node
    const alike = [round, place, seenAt.flow, action, state, keptKeys.keyOf(attempt), needsConsent(attempt)]
    append(groups, isInItem ? JSON.stringify(alike) : id, attempt)
    if (needsConsent(attempt)) append(allowed, seenAt.runId, id)
  }
  const rows = [...groups].map(([name, { 0: first, length }]) => {
    const { id, action, state, startedAt, seenAt } = first!
    const row = {
      id,
      action,
      state,
      startedAt,
      seenAt,
      key: keptKeys.keyOf(first!),
      needsConsent: needsConsent(first!)
    }
    return length === 1 ? { ...row, count: undefined } : { ...row, id: sha256(name), count: length }
  })
  return { rows, allowed: [...allowed].map(([runId, keys]): AllowedRepeat => ({ runId, keys })) }
}
