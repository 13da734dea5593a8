/** `signalbox backup`, `copy` and `restore declare`. Results go to standard output, and the rest to standard error. */
import * as Effect from "effect/Effect"
import { Database, layerDatabase } from "../store/database/Database.ts"
import { declaredSetting } from "../store/database/restore/hold.ts"
import { findSource } from "../store/transfer/source.ts"
import { isPostgresUrl } from "../store/database/url.ts"
import type { Progress } from "../store/transfer/copy.ts"
import { backUp } from "./backup/backUp.ts"
import { withoutPasswords } from "./passwords.ts"
import { type Flags, readPlace } from "./settings.ts"

const counted = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`

const orComplain = (what: string, run: () => Promise<void>): Promise<void> =>
  run().catch((error: Error) => {
    console.error(withoutPasswords(`${what} ${error.message}`))
    process.exitCode = 1
  })

export const backUpCommand = (destination: string, flags: Flags): Promise<void> =>
  orComplain("No backup was made.", async () => {
    const { database } = await Effect.runPromise(readPlace(flags, process.env))
    if (isPostgresUrl(database)) throw new Error("This command is for SQLite. Back PostgreSQL up with its own tools.")
    const { path, runs, outside } = await backUp(database, destination)
    console.log(`Backed up ${counted(runs, "run")} to ${path}`)
    for (const directory of outside) console.error(`Not in the backup: ${directory}, a workspace of your own choosing.`)
  })

export const declareRestoreCommand = (flags: Flags): Promise<void> =>
  orComplain("Nothing was changed.", async () => {
    const { database } = await Effect.runPromise(readPlace(flags, process.env))
    const row = { name: declaredSetting, value: "An operator has said so." }
    const declare = Database.use(({ client }) =>
      Effect.promise(() => client.setting.upsert({ where: { name: row.name }, create: row, update: {} }))
    )
    // Opening a file that is not there would make it.
    if (!isPostgresUrl(database)) findSource(database)
    await Effect.runPromise(Effect.provide(declare, layerDatabase(database)))
    console.log("The next start on this database will hold its open runs and queue items.")
  })

/** A line a second at most, so that it suits a log as well as a terminal. */
const makeReport = () => {
  let last = -Infinity
  return ({ table, copied, total }: Progress) => {
    if (performance.now() - last < 1_000 && copied < total) return
    last = performance.now()
    const percent = String(Math.floor((100 * copied) / total)).padStart(3)
    console.error(`${percent}%  ${copied.toLocaleString("en")} of ${counted(total, "row")} (${table})`)
  }
}

export const copyCommand = (from: string, to: string): Promise<void> =>
  orComplain("The copy did not finish.", async () => {
    if (!from.startsWith("file:") || !isPostgresUrl(to)) {
      throw new Error("Give the file: URL of a SQLite database, and then a postgres:// URL.")
    }
    const { copyToPostgres } = await import("../store/transfer/copy.ts")
    const { rows, runs, target, workspaces } = await copyToPostgres(from, to, makeReport())
    console.log(`Copied ${counted(runs, "run")} (${counted(rows, "row")}) to ${target}.`)
    if (workspaces) console.log(`Their workspaces stay where they are. Start with --workspaces ${workspaces}`)
  })
