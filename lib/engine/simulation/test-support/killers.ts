/** When the process dies. */
import type { AttemptData } from "../../../store/entries.ts"
import type { Change } from "../../../store/write/changes.ts"

export type Side = "before" | "after"

export interface Killer {
  readonly description: string
  /** `cause` names what the engine is reacting to: its start, or a person's last move, and how far into that it is. */
  readonly strikes: (commit: {
    readonly number: number
    readonly batch: ReadonlyArray<Change>
    readonly cause: string
  }) => Side | undefined
}

export const nobody: Killer = { description: "no crash", strikes: () => undefined }

/** One crash in a run that was peaceful until then, and perhaps a second during its recovery. */
export const atCommit = (fatal: number, side: Side, again: number | undefined): Killer => ({
  description: `a crash ${side} commit ${fatal}`,
  strikes: ({ number }) => (number === fatal || (again !== undefined && number === fatal + again) ? side : undefined)
})

const whatItWrites = (change: Change): ReadonlyArray<unknown> => {
  if (change._tag === "Append") {
    const { kind, round, data } = change.entry()
    const { key, attempt } = JSON.parse(data) as Partial<AttemptData>
    return [[change.lease.runNo, round, kind, key, attempt]]
  }
  if (change._tag === "PutWait") return [[change.lease.runNo, change.wait.name, change.wait.state]]
  if (change._tag === "Release") return [[change.lease.runNo, change.status, change.wakes]]
  if (change._tag === "EndRound") return [[change.lease.runNo, change.round]]
  return change._tag === "Admit" ? [change.id] : []
}

/** A crash at every commit in turn. Only one that repeats what has already met a crash is let through. */
export const atEveryCommit = (side: Side): Killer => {
  const met = new Set<string>()
  return {
    description: `a crash ${side} every commit`,
    strikes: ({ batch, cause }) => {
      const writes = batch.flatMap(whatItWrites).map((write) => JSON.stringify(write))
      const known = met.size
      for (const write of writes.length > 0 ? writes : [cause]) met.add(write)
      return met.size > known ? side : undefined
    }
  }
}
