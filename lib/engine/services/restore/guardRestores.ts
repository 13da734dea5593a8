/** Has the database checked for a restore before an engine uses it, and for as long as the engine runs. */
import * as Effect from "effect/Effect"
import { backgroundLoop, realInterval } from "../../../background.ts"
import { Database } from "../../../store/database/Database.ts"
import type { Held } from "../../../store/database/restore/hold.ts"
import { starting } from "../../cluster/Cluster.ts"

const describe = ({ evidence, runs, items }: Held) =>
  `The database comes from a backup or copy. ${evidence} ` +
  `Open runs put in quarantine as "restored": ${runs}. Other queue items put on hold: ${items}. ` +
  "Cancel what had gone further, and resume the rest from the console's overview."

export const guardRestores = Effect.fnUntraced(function* (directory: string | undefined) {
  const { startGuard } = yield* Database
  if (!startGuard) return undefined
  const run = Effect.runForkWith(yield* Effect.context())
  const warn = (message: string) => void run(Effect.logWarning(message))
  const start = () =>
    startGuard({
      directory,
      onRestore: (held) => (held.runs + held.items > 0 ? warn(describe(held)) : undefined),
      onUnwritable: ({ message }) => warn(`The mark by which a restore is noticed cannot be written: ${message}`)
    })
  const guard = yield* Effect.acquireRelease(starting(start), (started) => Effect.promise(() => started.close()))
  if (guard.repeated) {
    const tick = yield* realInterval(guard.repeated.everyMillis)
    yield* backgroundLoop("Watching for a restore", Effect.andThen(tick, Effect.promise(guard.repeated.check)))
  }
  return guard
})
