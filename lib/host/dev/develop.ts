/** The host as `signalbox dev` runs it. */
import * as Effect from "effect/Effect"
import * as SubscriptionRef from "effect/SubscriptionRef"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { LastLoad, type LoadProblem } from "../../operator/flows/reloads.ts"
import { startHost } from "../host.ts"
import { ownProcess } from "../process.ts"
import { type Flags, readSettings } from "../settings.ts"
import { front } from "../standalone.ts"
import { StartError } from "../StartError.ts"
import { EnvFile } from "./EnvFile.ts"
import { Problems } from "./Problems.ts"
import { reloading } from "./reloading.ts"

/** Takes over the process, and serves `flowsFile` as it was last saved, until a signal. */
export const develop = (flowsFile: string, flags: Flags): Promise<void> => {
  const env = new EnvFile(resolve(".env"), process.env, { NODE_ENV: "development" })
  // At once, since it may say how to log.
  const loaded = Effect.runSyncExit(env.load)
  return ownProcess(
    flags,
    Effect.gen(function* () {
      yield* loaded
      // Most likely the wrong directory, which should not be left with a database.
      if (!existsSync(flowsFile)) {
        const message = `The flows file ${resolve(flowsFile)} does not exist. Name another, or write one with "signalbox init".`
        return yield* new StartError({ message })
      }
      const settings = yield* readSettings(flowsFile, flags, process.env)
      const problem = yield* SubscriptionRef.make<LoadProblem | undefined>(undefined)
      const started = startHost(settings, front(settings), reloading(flowsFile, env, new Problems(problem)))
      yield* Effect.provideService(started, LastLoad, problem)
    })
  )
}
