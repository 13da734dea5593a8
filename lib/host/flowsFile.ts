/** Loads a user's flows file and builds its Layer. Every failure names the file and the cause. */
import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { statSync } from "node:fs"
import { resolve } from "node:path"
import { describeError } from "./describeError.ts"
import { importFile } from "./importFile.ts"
import { StartError } from "./StartError.ts"
import type { Tracker } from "./Tsconfigs.ts"

export interface FlowsFile {
  readonly path: string
  /** What it really needs is known only once it is built. */
  readonly layer: Layer.Layer<never, unknown>
}

/** Code that loads, but has mistakes. The message has one line for each. */
export class Mistakes extends Data.TaggedError("Mistakes")<{ readonly message: string }> {}

const refuse = (path: string, why: string) => new StartError({ message: `The flows file ${path} ${why}` })

const indented = (text: string) => `\n${text.trim().replace(/^/gm, "  ")}`

const explainImport = (error: unknown) => {
  const message = error instanceof Error ? error.message : ""
  if (message.startsWith("ParseError: ")) return `does not compile:${indented(message.slice("ParseError: ".length))}`
  if (message.startsWith("Cannot find ")) return `imports something that is not there:${indented(message)}`
  return `threw an error while loading:${indented(describeError(error))}`
}

const kindOf = (value: unknown) => {
  if (Effect.isEffect(value)) return "an Effect"
  if (Array.isArray(value)) return "an array"
  if (value === null || value === undefined) return String(value)
  return typeof value === "object" ? "an object" : `a ${typeof value}`
}

/** Compiles and runs the file, and takes its default export. */
export const loadFlowsFile = Effect.fnUntraced(function* (
  given: string,
  tracker?: Tracker
): Effect.fn.Return<FlowsFile, StartError> {
  const path = resolve(given)
  tracker?.file(path)
  const stats = yield* Effect.try({
    try: () => statSync(path, { throwIfNoEntry: false }),
    catch: (error) => refuse(path, `cannot be read:${indented(String(error))}`)
  })
  if (stats === undefined) return yield* refuse(path, "does not exist.")
  if (!stats.isFile()) return yield* refuse(path, "is not a file.")

  const exports = yield* Effect.tryPromise({
    try: async () => ({ ...(await importFile(path, tracker)) }),
    catch: (error) => refuse(path, explainImport(error))
  })
  if (Layer.isLayer(exports.default)) return { path, layer: exports.default as Layer.Any as FlowsFile["layer"] }

  const found = "default" in exports ? `its default export is ${kindOf(exports.default)}` : "it has no default export"
  return yield* refuse(
    path,
    `exports no Layer: ${found}. It should end with something like${indented("export default Layer.mergeAll(Refund.toLayer(sendRefund), Interpreter.layer(RefundRequest))")}`
  )
})

export const explainBuild = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  if (error instanceof Mistakes) return `has flows that cannot run:${indented(error.message)}`
  const service = error instanceof Error ? /^Service not found: (.+)/.exec(error.message)?.[1] : undefined
  return service === undefined
    ? `has a Layer that failed:${indented(describeError(error))}`
    : `has a Layer that needs the service ${service}, and nothing provides it. Add it with Layer.provide.`
}

/** Says what a failure to build the file's Layer means. */
export const orExplain = <A, R>(file: FlowsFile, built: Effect.Effect<A, unknown, R>) =>
  Effect.catchCause(built, (cause) => Effect.fail(refuse(file.path, explainBuild(cause))))

/** Builds the file's Layer on the services in context, and gives what it provides. */
export const buildFlows = (
  file: FlowsFile,
  memoMap: Layer.MemoMap,
  scope: Scope.Scope
): Effect.Effect<Context.Context<never>, StartError> =>
  orExplain(file, Layer.buildWithMemoMap(file.layer, memoMap, scope))
