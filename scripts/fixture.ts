/** npm run fixture -- [--force]: writes the latest migration's database, which every later version must finish. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as References from "effect/References"
import * as TestClock from "effect/testing/TestClock"
import { copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import os, { tmpdir } from "node:os"
import { join, relative } from "node:path"
import { parseArgs } from "node:util"
import { passwordLength } from "../lib/api/definition/index.ts"
import { makeAuth } from "../lib/auth/Auth.ts"
import { firstLink } from "../lib/auth/links.ts"
import { Database, layerDatabase } from "../lib/store/database/Database.ts"
import { readMigrations } from "../lib/store/database/migrations.ts"
import { root } from "./support/run.js"

const { values } = parseArgs({ options: { force: { type: "boolean" } } })
const target = join(root, "lib/engine/fixtures", `${readMigrations().at(-1)!.name}.db`)
if (existsSync(target) && !values.force) {
  console.error(`${relative(root, target)} exists. If no release has its migration, replace it with -- --force.`)
  process.exit(1)
}

// With no stack to read, a declaration has no location, so no path of this machine enters a plan.
Error.stackTraceLimit = 0
os.hostname = () => "fixture"
syncBuiltinESMExports()
const { admin } = await import("../lib/engine/fixtures/test-support/flows.ts")
const { populate } = await import("../lib/engine/fixtures/test-support/populate.ts")

const signUp = Effect.gen(function* () {
  const auth = yield* makeAuth({ origin: "http://127.0.0.1", adminToken: undefined, passwordLength })
  const link = new URL((yield* firstLink(auth.origin))!)
  const cookies = yield* auth.openLink(link.searchParams.get("token")!, new Headers())
  const cookie = cookies!.map((line) => line.split(";")[0]).join("; ")
  yield* auth.setPassword((yield* auth.identify(new Headers({ cookie })))!, admin)
})

const directory = mkdtempSync(join(tmpdir(), "signalbox-"))
// Each engine is made to die, and would log that it cannot write.
const quiet = Layer.succeed(References.MinimumLogLevel, "None")
const runtime = ManagedRuntime.make(
  Layer.mergeAll(layerDatabase(`file:${join(directory, "written.db")}`), TestClock.layer(), quiet)
)
try {
  // A minute before the clock of the engine's tests begins.
  await runtime.runPromise(TestClock.setTime(Date.UTC(2029, 11, 31, 23, 59)))
  await runtime.runPromise(Effect.scoped(signUp))
  const base = await runtime.context()
  await populate(base)

  const { client } = Context.get(base, Database)
  await client.session.deleteMany()
  await client.setting.delete({ where: { name: "auth_secret" } })
  // It says which file of this machine the database is, and tests open copies of it.
  await client.databaseFile.deleteMany()
  // Why a run waits for its workspace names the places where this machine looked.
  await client.wait.updateMany({ where: { reason: "no_worker" }, data: { detail: "{}" } })
  const compact = join(directory, "compact.db")
  await client.$executeRaw`VACUUM INTO ${compact}`
  copyFileSync(compact, target)
  console.log(
    `Wrote ${relative(root, target)}: ${await client.run.count()} runs in ${statSync(target).size / 1024} KiB.`
  )
} finally {
  await runtime.dispose()
  rmSync(directory, { recursive: true })
}
