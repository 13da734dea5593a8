/** A round's record as it would stand after a command. Nothing is written. */
import { foldHistory, lastAttempt } from "../../../store/history.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { voidExit } from "../../../store/write/completeWaits.ts"

export const isConsent = ({ name }: WaitState): boolean => name.startsWith("Consent/")

/** With these of its open waits completed now. */
export const completing = (
  stored: StoredRound,
  at: number,
  isChosen: (wait: WaitState) => boolean,
  exit = voidExit
): StoredRound => {
  const settled = { state: "done", exit, dueAt: null, settledAt: at, settledRank: Number.MAX_SAFE_INTEGER }
  const waits = stored.waits.map((wait) => (wait.state === "open" && isChosen(wait) ? { ...wait, ...settled } : wait))
  return { ...stored, waits }
}

/** With the attempts that have begun and have no outcome free to go on, so that they do not stop a replay. */
export const clearing = (stored: StoredRound) => {
  const unfinished = [...foldHistory(stored.rows, stored.plans).steps.values()].filter((step) => {
    const { state } = lastAttempt(step)
    return state === "started" || state === "unknown"
  })
  const seqs = new Set(unfinished.map((step) => lastAttempt(step).seq))
  const rows = stored.rows.map((row) => (seqs.has(row.seq) ? { ...row, kind: "cleared" } : row))
  return { stored: { ...stored, rows }, unfinished }
}
