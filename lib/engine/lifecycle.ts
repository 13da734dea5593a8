/** An engine's start and its end. Shutdown counts real time, whatever clock the flows run on. */
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { Database, DatabaseError } from "../store/database/Database.ts"
import { succeedAll } from "../store/fleet/workers.ts"
import { maskEarlierSecrets } from "../store/secrets/upgrade.ts"
import { Core, type Options } from "./runtime/Core.ts"
import { describeSelf } from "./cluster/self.ts"
import { guardRestores } from "./services/restore/guardRestores.ts"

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
  const { scheduler, writer, fleet } = core
  core.isClosing = true
  scheduler.drain()
  for (const drive of scheduler.drives.values()) drive.stop()
  await scheduler.idle(writer.failure ? 0 : releaseMillis)
  await abandonAll(core)
  // If this fails, the others take over when its heartbeat stops.
  await fleet?.membership.leave().catch(() => undefined)
  await writer.close()
  await fleet?.close()
}

const starting = <A>(run: () => Promise<A>) =>
  Effect.tryPromise({
    try: run,
    catch: (cause) => new DatabaseError({ code: "unavailable", message: (cause as Error).message, cause })
  })

export const startCore = Effect.fnUntraced(function* (given: Options) {
  const { client, server, directory } = yield* Database
  yield* starting(() => maskEarlierSecrets(client))
  const chosen = given.workspaces ?? (server && ".signalbox")
  const workspaces = directory ?? (chosen && resolve(chosen))
  const options = { ...given, workspaces, restoreGuard: yield* guardRestores(workspaces) }
  const services = yield* Effect.context()
  const core = yield* Effect.acquireRelease(
    server
      ? starting(async () => (await import("./cluster/Fleet.ts")).makeMember(client, server, services, options))
      : Effect.sync(() => new Core(client, services, options)),
    (started) => Effect.promise(() => close(started))
  )
  yield* Effect.uninterruptible(
    starting(() => core.fleet?.join() ?? core.writer.command(succeedAll(describeSelf(core))))
  )
  yield* Effect.forkScoped(Effect.setContext(core.timers.run(core.writer), core.services))
  return core
})
