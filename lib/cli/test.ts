import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"

/** `signalbox test` */
export const test = Command.make(
  "test",
  {
    files: Argument.File("TEST_FILE").pipe(
      Argument.withDescription("Files written for node:test (default flows.test.ts)"),
      Argument.variadic()
    )
  },
  ({ files }) =>
    Effect.promise(async () =>
      (await import("../host/testCommand.ts")).runTests(files.length > 0 ? files : ["flows.test.ts"])
    )
).pipe(Command.withDescription("Run TypeScript tests on Node's test runner, compiled as a flows file is"))
