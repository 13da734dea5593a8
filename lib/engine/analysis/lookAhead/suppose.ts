/** A round's record as it would stand after a command. Nothing is written. */
import { foldHistory, lastAttempt } from "../../../store/history.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { voidExit } from "../../../store/write/completeWaits.ts"

export type Change =
  /** The run is only driven again, as when a child ends or an ancestor lets it go. */
  | { readonly kind: "wake" }
  /** A person resumes it, which consents to new attempts of what has failed. */
  | { readonly kind: "resume" }
  /** One wait ends: a question gets its answer as `exit`, or a timer or a backoff is cut short. */
  | { readonly kind: "endWait"; readonly name: string; readonly exit?: string }

export const afterChange = (stored: StoredRound, change: Change, at: number): StoredRound => {
  const ends = ({ name }: WaitState) =>
    change.kind === "endWait" ? name === change.name : change.kind === "resume" && name.startsWith("Consent/")
  const exit = (change.kind === "endWait" && change.exit) || voidExit
  const settled = { state: "done", exit, dueAt: null, settledAt: at, settledRank: Number.MAX_SAFE_INTEGER }
  const waits = stored.waits.map((wait) => (wait.state === "open" && ends(wait) ? { ...wait, ...settled } : wait))
  return { ...stored, waits }
}

/** A replay stops at an attempt that has begun and has no outcome. This marks each as free to run again. */
export const clearUnfinished = (stored: StoredRound) => {
  const unfinished = [...foldHistory(stored.rows, stored.plans).steps.values()].filter((step) => {
    const { state } = lastAttempt(step)
    return state === "started" || state === "unknown"
  })
  const seqs = new Set(unfinished.map((step) => lastAttempt(step).seq))
  const rows = stored.rows.map((row) => (seqs.has(row.seq) ? { ...row, kind: "cleared" } : row))
  return { stored: { ...stored, rows }, unfinished }
}
