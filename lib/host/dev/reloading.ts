/** A flows file that is loaded again at each save, into the engine that is running. */
import * as ConfigProvider from "effect/ConfigProvider"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Scope from "effect/Scope"
import * as SubscriptionRef from "effect/SubscriptionRef"
import { Control } from "../../engine/Control.ts"
import * as Fault from "../../flow/Fault.ts"
import { outdateFaults } from "../../flow/faultTables.ts"
import type { LoadProblem } from "../../operator/reloads.ts"
import { asLines } from "../terminal.ts"
import { loadFlowsFile, orExplain } from "../flowsFile.ts"
import { type FlowsSource, warnOfUnimplemented } from "../flowsSource.ts"
import { complain, say } from "../monitor/logs.ts"
import { withoutPasswords } from "../passwords.ts"
import type { EnvFile } from "./EnvFile.ts"
import { Sources } from "./Sources.ts"

/** A first load that takes longer goes on behind a server that is up. */
const firstLoadPatience = "10 seconds"

const builtInFaults = Fault.registered()

/** What it changes outside the engine is put back, unless the new code takes over. */
const load = Effect.fnUntraced(function* (path: string, env: EnvFile, sources: Sources) {
  const control = yield* Control
  const [variables, restoreFaults] = [env.applied, outdateFaults(builtInFaults)]
  const undo = Effect.sync(() => {
    env.apply(variables)
    restoreFaults()
  })
  sources.file(env.path)
  yield* Effect.andThen(env.load, loadFlowsFile(path, sources)).pipe(
    Effect.flatMap((file) => orExplain(file, control.replaceFlows(file.layer))),
    // The default one reads the environment once.
    Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv()),
    Effect.onError(() => undo)
  )
})

const settingsIn = ({ applied }: EnvFile) =>
  JSON.stringify(Object.entries(applied).filter(([name]) => /^(SIGNALBOX|OTEL)_/.test(name)))

export const reloading = (
  path: string,
  env: EnvFile,
  problem: SubscriptionRef.SubscriptionRef<LoadProblem | undefined>
): FlowsSource =>
  Effect.succeed(
    Effect.fnUntraced(function* (_memoMap, scope) {
      const control = yield* Control
      const [tried, loaded] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
      const layers = yield* Scope.fork(scope)
      let settings = settingsIn(env)
      const report = (found: LoadProblem | undefined) => SubscriptionRef.set(problem, found)

      const onSuccess = Effect.fnUntraced(function* () {
        const lacking = yield* warnOfUnimplemented
        yield* report(lacking ? { kind: "incomplete", message: lacking } : undefined)
        if (settings !== settingsIn(env)) yield* complain("Signalbox's own settings in .env apply at its next start.")
        settings = settingsIn(env)
        const names = control.flows().map(({ _tag }) => _tag)
        const line = `${Latch.isOpen(loaded) ? "Reloaded" : "Loaded"} ${path}: ${names.join(", ") || "no flows"}`
        yield* say(asLines([line]).trimEnd())
        yield* loaded.open
      })

      const onFailure = Effect.fnUntraced(function* (error: { readonly message: string }) {
        const message = withoutPasswords(error.message)
        const hasCode = Latch.isOpen(loaded)
        yield* report({ kind: hasCode ? "not_reloaded" : "not_loaded", message })
        const outlook = hasCode ? "The last good code is still running." : "Nothing runs until you save a fix."
        yield* complain(asLines([...message.split(/\r?\n/), outlook]).trimEnd())
      })

      const untilNextSave = Effect.gen(function* () {
        const sources = new Sources()
        const loading = yield* Scope.provide(load(path, env, sources), layers).pipe(
          Effect.matchEffect({ onSuccess, onFailure }),
          Effect.andThen(tried.open),
          Effect.forkChild
        )
        yield* sources.changed
        // A load that hangs must not keep out the save that mends it.
        yield* Fiber.interrupt(loading)
      })
      const watching = yield* Effect.forkIn(Effect.forever(untilNextSave), scope)
      yield* Effect.timeoutOption(tried.await, firstLoadPatience)

      // Stored runs are left alone until there is code for them.
      const begin = Effect.andThen(loaded.await, control.begin(Context.empty()))
      return Effect.gen(function* () {
        yield* Effect.addFinalizer(() => Fiber.interrupt(watching))
        yield* Latch.isOpen(loaded) ? begin : Effect.forkScoped(begin)
      })
    })
  )
