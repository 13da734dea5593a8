import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { mkdirSync, realpathSync } from "node:fs"
import { resolve } from "node:path"

/** Called before a step gets a directory, so that the engine can make it wait for its turn there. */
export const BeforeUse = Context.Reference<(directory: string) => Effect.Effect<void>>(
  "signalbox/Workspace/BeforeUse",
  {
    defaultValue: () => () => Effect.void
  }
)

export const announced = (directory: Effect.Effect<string>): Effect.Effect<string> =>
  Effect.tap(directory, (path) => Effect.flatMap(BeforeUse, (beforeUse) => beforeUse(path)))

/** The directory in which an action keeps its files. By default each run has its own, beside the database. */
export class Workspace extends Context.Service<Workspace, { readonly directory: Effect.Effect<string> }>()(
  "signalbox/Workspace"
) {
  /** The absolute path of the running step's workspace, which then exists. */
  static readonly directory: Effect.Effect<string, never, Workspace> = Workspace.use(({ directory }) => directory)

  /** One directory for every run. A restore may change anything in it, so give it nothing else to hold. */
  static layerAt(path: string): Layer.Layer<Workspace> {
    const absolute = resolve(path)
    const directory = Effect.sync(() => {
      mkdirSync(absolute, { recursive: true })
      return realpathSync(absolute)
    })
    return Layer.succeed(Workspace, { directory: announced(directory) })
  }
}
