/** Steps that work on files, and a database on disk for them to work beside. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Action, Flow, Interpreter } from "../../../flow/index.ts"
import type { Node } from "../../../plan/index.ts"
import { scratch } from "../../../store/database/test-support/databases.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { Workspace } from "../../index.ts"
import { makeWorld } from "../../test-support/world.ts"

export const worldOnDisk = async () => {
  const directory = scratch()
  const found = (...names: Array<string>) => {
    const homes = join(directory, "workspaces")
    const folder = join(homes, fs.readdirSync(homes)[0]!, ...names)
    return fs.readdirSync(folder).map((name) => join(folder, name))
  }
  return {
    ...(await makeWorld(onPostgres ? undefined : `file:${join(directory, "test.db")}`, directory)),
    directory,
    workspaces: () => found("runs"),
    snapshotFolders: () => found("snapshots")
  }
}

/** Each path in a directory, with a file's text, a link's target, or nothing for a directory. */
export const listing = (directory: string, prefix = ""): Record<string, string | null> =>
  Object.fromEntries(
    fs.readdirSync(join(directory, prefix), { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name
      if (entry.isDirectory()) return [[`${path}/`, null], ...Object.entries(listing(directory, `${path}/`))]
      const at = join(directory, path)
      return [[path, entry.isSymbolicLink() ? `-> ${fs.readlinkSync(at)}` : fs.readFileSync(at, "utf8")]]
    })
  )

export const inWorkspace = <A>(use: (directory: string) => A) => Effect.map(Workspace.directory, use)

export const look = inWorkspace(listing)

export const append = (path: string, text: string) =>
  inWorkspace((directory) => {
    fs.mkdirSync(dirname(join(directory, path)), { recursive: true })
    fs.appendFileSync(join(directory, path), text)
  })

type Options = Partial<Action.DeclaredOptions<{}, typeof Schema.Any, typeof Schema.Any>>

/** A declared action that takes nothing, with its layer. It is compensable unless `options` say otherwise. */
export const step = <R>(name: string, body: Effect.Effect<unknown, unknown, R>, options: Options = {}) => {
  const action = Action.make(name, {
    payload: {},
    success: Schema.Any,
    error: Schema.Any,
    tier: "compensable",
    ...options
  })
  return { node: action.call({}), layer: action.toLayer(() => Effect.map(body, (value) => value ?? null)) }
}

export const flowOf = <A, E, R>(
  body: Node.Node<A, E, R>,
  ...steps: Array<{ layer: Layer.Layer<never, never, unknown> }>
) => {
  const flow = Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, body: () => body })
  return {
    layer: Layer.mergeAll(Interpreter.layer(flow), ...steps.map(({ layer }) => layer)),
    start: (executionId = "run") => flow.execute({}, { executionId, discard: true }),
    result: (executionId = "run") => flow.execute({}, { executionId })
  }
}

/** Runs the next of these effects each time, and the last one from then on. */
export const inTurn = <R>(...effects: Array<Effect.Effect<unknown, unknown, R>>) =>
  Effect.suspend(() => (effects.length > 1 ? effects.shift()! : effects[0]!))

export const hard = (...writeSet: Action.FileBoundary["writeSet"]): Action.FileBoundary => ({
  readSet: [],
  writeSet,
  boundaryMode: "hard"
})
