/** An engine's start and its end. Shutdown counts real time, whatever clock the flows run on. */
import * as Effect from "effect/Effect"
import { recover } from "../store/commands/schedule.ts"
import { Database, DatabaseError } from "../store/database/Database.ts"
import { Core, type Options } from "./Core.ts"

/** How long interrupted steps get to unwind, and their runs to be released. */
const releaseMillis = 2_000

const abandonAll = async ({ scheduler, writer }: Core) => {
  for (const drive of scheduler.drives.values()) drive.abandon()
  await scheduler.idle(writer.failure ? 0 : releaseMillis)
}

export const drain = async (core: Core, graceMillis: number): Promise<void> => {
  core.scheduler.drain()
  await core.scheduler.idle(graceMillis)
  await abandonAll(core)
}

/** Without a drain first, only irreversible steps are waited for, and briefly. Open scopes are dropped, not closed. */
const close = async (core: Core) => {
  const { scheduler, writer } = core
  core.isClosing = true
  scheduler.drain()
  for (const drive of scheduler.drives.values()) drive.stop()
  await scheduler.idle(writer.failure ? 0 : releaseMillis)
  await abandonAll(core)
  await writer.close()
}

export const startCore = Effect.fnUntraced(function* (options: Options) {
  const { client } = yield* Database
  const services = yield* Effect.context()
  const core = yield* Effect.acquireRelease(
    Effect.sync(() => new Core(client, services, options)),
    (started) => Effect.promise(() => close(started))
  )
  // The database's lock shows that every earlier owner is dead.
  yield* Effect.tryPromise({
    try: () => core.writer.command(recover(core.owner, core.now())),
    catch: (cause) => new DatabaseError({ code: "unavailable", message: (cause as Error).message, cause })
  })
  yield* Effect.forkScoped(core.timers.run(core.writer))
  return core
})
