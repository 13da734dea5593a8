/** Gives the process to a host: its signals, its fatal errors and its exit code. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { constants } from "node:os"
import { inspect } from "node:util"
import { logServices, say, sayLastWords } from "./monitor/logs.ts"
import { onPackageScriptEnd } from "./packageScript.ts"
import { withoutPasswords } from "./passwords.ts"
import { type Flags, textOf } from "./settings.ts"
import { StartError } from "./StartError.ts"

/** How long steps in flight get to finish at shutdown. */
export const graceSeconds = 20

/** The bound on the whole shutdown, finalizers included. It is under the 30 seconds that Kubernetes allows. */
const shutdownSeconds = graceSeconds + 8

/** One Ctrl-C reaches us twice, from the terminal and again from npm. */
const echoMillis = 250

const makeVoice = (flags: Flags) => {
  const services = logServices(textOf("log-format", flags, process.env))
  const run = Effect.runSyncWith(services)
  const exit = (code: number, message: string): never => {
    run(sayLastWords(withoutPasswords(message)))
    process.exit(code)
  }
  return { services, exit, tell: (message: string) => run(say(message)) }
}

type Voice = ReturnType<typeof makeVoice>

/** Next logs these and carries on. An engine in an unknown state should die, and recover from what it recorded. */
const exitOnFatalErrors = ({ exit }: Voice) => {
  const fatal = (kind: string) => (error: unknown) => exit(1, `Signalbox stopped on an ${kind}:\n${inspect(error)}`)
  process.prependListener("uncaughtException", fatal("uncaught exception"))
  process.prependListener("unhandledRejection", fatal("unhandled rejection"))
}

/** Next replaces the global `fetch` with one that may answer from a cache. Other wrappers are still let in. */
const keepFetchUncached = () => {
  let current = globalThis.fetch
  Object.defineProperty(globalThis, "fetch", {
    configurable: true,
    enumerable: true,
    get: () => current,
    set: (replacement: typeof fetch) => {
      if (!Object.hasOwn(replacement ?? {}, "__nextPatched")) current = replacement
    }
  })
}

const stopOnSignals = ({ exit, tell }: Voice, stop: () => void) => {
  let state: "running" | "stopping" | "waiting" = "running"
  const onSignal = (signal: NodeJS.Signals) => {
    if (state === "waiting") exit(128 + constants.signals[signal], "Stopped without waiting.")
    if (state === "stopping") return
    state = "stopping"
    setTimeout(() => {
      state = "waiting"
      tell(`Waiting up to ${graceSeconds} seconds for steps in flight. Press Ctrl-C again to stop now.`)
    }, echoMillis)
    setTimeout(() => exit(1, `Signalbox did not close within ${shutdownSeconds} seconds.`), shutdownSeconds * 1000)
    stop()
  }
  // Next's own listeners would exit before the drain.
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.removeAllListeners(signal).on(signal, onSignal)
  onPackageScriptEnd(() => state === "running" && onSignal("SIGTERM"))
}

/** Next would set this later, and the flows would see it change. A worker's flows see the same. */
export const assumeProduction = (): void => {
  Object.assign(process.env, { NODE_ENV: process.env.NODE_ENV || "production" })
}

/** Runs `start`, and holds what it opened until a signal. Resolves once it has started, and exits if it cannot. */
export const ownProcess = (flags: Flags, start: Effect.Effect<void, StartError, Scope.Scope>): Promise<void> =>
  new Promise((started) => {
    const voice = makeVoice(flags)
    keepFetchUncached()
    exitOnFatalErrors(voice)
    stopOnSignals(voice, () => fiber.interruptUnsafe())
    // Without this, a start that waits on nothing Node can see would end in silence with code 0.
    setInterval(() => {}, 3_600_000)

    const fiber = Effect.runForkWith(voice.services)(
      start.pipe(Effect.map(started), Effect.andThen(Effect.never), Effect.scoped)
    )
    fiber.addObserver((result) => {
      if (Exit.isSuccess(result) || Cause.hasInterruptsOnly(result.cause)) process.exit(0)
      const error = Cause.squash(result.cause)
      voice.exit(1, error instanceof StartError ? error.message : Cause.pretty(result.cause))
    })
  })
