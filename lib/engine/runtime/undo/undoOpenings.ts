/** The first entries of the rounds in which a run undoes its work. */
import type { EntryData, MissedRollback, Undoing } from "../../../store/entries.ts"
import type { NewEntry } from "../../../store/write/changes.ts"
import type { Written } from "../../values/exits.ts"
import { openingEntry } from "../round/Journal.ts"
import type { Round } from "../round/Round.ts"
import { latestRoundWithUndos } from "./owedUndos.ts"

type Own = Pick<EntryData["round"], "flow" | "inputPasswords" | "exitMasks"> & { readonly undoing: Undoing }

/** It hands on neither the deadline nor `maxRounds`, since they must not cut an undo off. */
export const openUndo = ({ env, address, history }: Round, own: Own): NewEntry => {
  const { family, startedIn } = history.opening
  return openingEntry(address.ordinal + 1, env.now(), { ...own, strict: true, family, startedIn }, "{}")
}

interface Unsuccessful {
  readonly status: "failed" | "cancelled"
  readonly written: Written
  readonly fault?: string
  readonly missedRollbacks?: ReadonlyArray<MissedRollback> | undefined
}

/** Opens the round that keeps this ending until the undos have run. There is none if the run can end at once. */
export const openUndoing = (round: Round, ending: Unsuccessful): NewEntry | undefined => {
  const { flow, undoing: isUndoing } = round.history.opening
  const first = isUndoing ? undefined : latestRoundWithUndos(round)
  if (first === undefined) return undefined
  const { status, written, fault, missedRollbacks } = ending
  const kept = { status, fault, missedRollbacks }
  const opening = openUndo(round, {
    flow,
    exitMasks: written.masks,
    undoing: { after: round.address.ordinal, round: first, ending: kept }
  })
  return { ...opening, exit: round.passwords.listInExit(written.text) }
}
