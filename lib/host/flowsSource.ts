/** Where a host gets its flows. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { CodeChecks } from "../engine/analysis/CodeChecks.ts"
import type { EngineStatus } from "../engine/runtime/EngineStatus.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { asLines } from "./terminal.ts"
import { buildFlows, loadFlowsFile, orExplain } from "./flowsFile.ts"
import { complain } from "./monitor/logs.ts"
import type { StartError } from "./StartError.ts"

type Needs = CodeChecks | EngineStatus | Lifecycle

/** Three stages: before the database is opened, once there is an engine, and when runs may be taken up. */
export type FlowsSource = Effect.Effect<
  (
    memoMap: Layer.MemoMap,
    scope: Scope.Scope
  ) => Effect.Effect<Effect.Effect<void, never, Needs | Scope.Scope>, StartError, Needs>,
  StartError
>

/** Says on standard error which flows cannot run, and gives that list if there are any. */
export const warnOfUnrunnable = Effect.gen(function* () {
  const found = yield* (yield* CodeChecks).findUnrunnable
  const lines = found.map(({ flow, message }) => `${flow}: ${message}`)
  if (lines.length === 0) return undefined
  yield* complain(asLines(["Flows that cannot run:", ...lines.map((line) => `  ${line}`)]).trimEnd())
  return lines.join("\n")
})

/** Dies if two different flows of one name would meet as children. Run it once the flows are built. */
export const checkNames = Lifecycle.use((lifecycle) => lifecycle.checkNames)

/** Takes up runs with the services that the flows provide. Advice comes later, and does not hold up the start. */
export const beginWith = Effect.fnUntraced(function* (flows: Context.Context<never>) {
  yield* (yield* Lifecycle).begin(flows)
  yield* Effect.forkScoped(warnOfUnrunnable)
})

/** A flows file, as it is when the host starts. */
export const loadedOnce = (path: string): FlowsSource =>
  Effect.map(
    loadFlowsFile(path),
    (file) => (memoMap, scope) =>
      buildFlows(file, memoMap, scope).pipe(
        Effect.tap(() => orExplain(file, checkNames)),
        Effect.map(beginWith)
      )
  )
