/** An engine with flows over it, which can be killed as its process could. */
import * as Context from "effect/Context"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { RunCommands } from "../engine/commands/RunCommands.ts"
import type { Intercept } from "../engine/runtime/localWorker.ts"
import { layerOverDatabase } from "../engine/layer.ts"
import type { Database } from "../store/database/Database.ts"
import type { Commit } from "../store/write/commit.ts"

/** Nothing is built until the runtime is first used. */
export const makeMortalEngine = <Provided, E>(
  ground: Context.Context<Database>,
  flows: Layer.Layer<Provided, E>,
  options: NonNullable<Parameters<typeof layerOverDatabase>[0]>
) => {
  let isDead = false
  const intercept: Intercept = (commit) => {
    const inner = options.intercept?.(commit) ?? commit
    const mortal: Commit = (batch) => (isDead ? Promise.reject(new Error("The process is dead")) : inner(batch))
    return Object.assign(mortal, inner)
  }
  const loggers = [...Context.get(ground, Logger.CurrentLoggers)].map((logger) =>
    Logger.make((line) => isDead || logger.log(line))
  )
  const beneath = Layer.succeedContext(Context.add(ground, Logger.CurrentLoggers, new Set(loggers)))
  const engine = Layer.provideMerge(layerOverDatabase({ ...options, intercept }), beneath)
  const runtime = ManagedRuntime.make(Layer.provideMerge(flows, engine))

  /** Stops as `kill -9` would: nothing more is written or logged. */
  const crash = async () => {
    isDead = true
    // Any write will do: an engine that has seen one fail does not wait for its steps as it closes.
    await runtime.runPromiseExit(RunCommands.use((commands) => commands.quarantine("", { actor: "", reason: "" })))
    await runtime.dispose()
  }
  return { runtime, crash }
}
