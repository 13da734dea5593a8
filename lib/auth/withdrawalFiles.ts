/**
 * Keeps a list of withdrawn access outside the database, so that a restore does not let anyone back in.
 *
 * One copy is in the data directory, which outlasts a container. The other is in the user's state directory, which
 * outlasts a data directory that is replaced by its backup.
 */
import { appendFileSync, mkdirSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { findRecentWithdrawals, idOf, Withdrawal, withdrawAgain } from "../store/access/withdrawals.ts"
import { inTurn } from "../store/queries/query.ts"

const decodeLine = Schema.decodeUnknownOption(Schema.fromJsonString(Withdrawal))

/** A file that is not there is empty, and a line that a crash cut short is left out. */
const read = (path: string): Array<Withdrawal> => {
  try {
    return readFileSync(path, "utf8")
      .split("\n")
      .flatMap((line) => Option.toArray(decodeLine(line)))
  } catch {
    return []
  }
}

/** Gives whether the file now has them all. */
const addTo = (path: string, withdrawals: ReadonlyArray<Withdrawal>): boolean => {
  const known = new Set(read(path).map(idOf))
  const lines = new Set(withdrawals.filter((each) => !known.has(idOf(each))).map((each) => JSON.stringify(each)))
  if (lines.size === 0) return true
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    appendFileSync(path, `\n${[...lines].join("\n")}`, { mode: 0o600, flush: true })
    return true
  } catch {
    return false
  }
}

const stateDirectories = (): Array<string> => {
  try {
    return [join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "signalbox")]
  } catch {
    // A container's user may have no home.
    return []
  }
}

/** Brings the database and the files up to date with each other. Gives whether it took any access away. */
export const syncWithdrawals = Effect.fnUntraced(function* (directory: string, databaseId: string) {
  const paths = [directory, ...stateDirectories()].map((each) => join(each, "withdrawn", databaseId))
  const kept = paths.flatMap(read)
  const now = yield* Clock.currentTimeMillis
  const { recent, made } = yield* inTurn("access", async (tx) => {
    const found = await findRecentWithdrawals(tx)
    return { recent: found, made: await withdrawAgain(tx, found, kept, now) }
  })
  if (!paths.map((path) => addTo(path, [...kept, ...recent])).includes(true)) {
    yield* Effect.logWarning(`The list of withdrawn access cannot be written to ${paths.join(" or ")}`)
  }
  if (made.length === 0) return false
  yield* Effect.logWarning(
    `Access that had ended since the backup has been withdrawn again. The audit log has each change (${made.length}). ` +
      `A password that was changed since needs a new link, which an admin gets from "signalbox admin-link".`
  )
  return true
})
