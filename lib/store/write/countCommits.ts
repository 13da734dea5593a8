/** Raises the restore guard's count in each commit whose loss could make a run do something twice, or against a decision. */
import type { RestoreGuard } from "../database/restore/RestoreGuard.ts"
import type { EntryData } from "../entries.ts"
import type { Change, Command } from "./changes.ts"
import type { Commit } from "./commit.ts"

/** Answers, cancels and the claims of queue items are such commands. Starts, signals and sealed steps pay nothing. */
const mustNotBeLost = (change: Change): boolean => {
  if (change._tag === "Command") return !change.isRaw
  if (change._tag !== "Append" || !change.begins) return false
  return (JSON.parse(change.entry().data) as EntryData["started"]).tier === "irreversible"
}

export const countCommits = (guard: RestoreGuard | undefined, commit: Commit): Commit => {
  if (!guard) return commit
  const counting: Command = { _tag: "Command", lease: undefined, isRaw: true, run: (tx) => guard.raiseCount(tx) }
  const commitCounted: Commit = async (changes) => {
    const committed = await commit([...changes, counting])
    const writeMark = committed.results.get(counting) as () => void
    writeMark()
    return committed
  }
  return (changes) => (changes.some(mustNotBeLost) ? commitCounted(changes) : commit(changes))
}
