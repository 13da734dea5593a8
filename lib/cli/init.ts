import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { initialise } from "../host/init/initialise.ts"

/** `signalbox init` */
export const init = Command.make("init", {}, () =>
  Effect.sync(() => {
    try {
      initialise(process.cwd(), console.log)
    } catch (error) {
      console.error(`The project could not be set up: ${(error as Error).message}`)
      process.exitCode = 1
    }
  })
).pipe(Command.withDescription("Write a first flows file and its test in this directory"))
