/** Where a host gets its flows. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { CodeChecks } from "../engine/analysis/CodeChecks.ts"
import type { EngineStatus } from "../engine/runtime/EngineStatus.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { asLines } from "./terminal.ts"
import { buildFlows, loadFlowsFile, Mistakes, orExplain } from "./flowsFile.ts"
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

const inWords = ({ flow, message }: { readonly flow: string; readonly message: string }) => `${flow}: ${message}`

/** Says on standard error which flows cannot run. A deploy starts all the same, since its other flows must go on. */
const warnOfUnrunnable = Effect.gen(function* () {
  const found = yield* (yield* CodeChecks).findUnrunnable
  if (found.length === 0) return
  yield* complain(asLines(["Flows that cannot run:", ...found.map((one) => `  ${inWords(one)}`)]).trimEnd())
})

/** Puts the flows of a save in the place of those that run, unless they have a mistake. */
export const reloadFlows = Effect.fnUntraced(function* (layer: Layer.Layer<never, unknown>) {
  const [lifecycle, { findReasonsToRefuse }] = [yield* Lifecycle, yield* CodeChecks]
  yield* lifecycle.replaceFlows(layer, (code) =>
    Effect.flatMap(findReasonsToRefuse(code), (found) =>
      found.length > 0 ? new Mistakes({ message: found.map(inWords).join("\n") }) : Effect.void
    )
  )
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
