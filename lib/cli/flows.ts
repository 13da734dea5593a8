import * as Command from "effect/cli/Command"
import { common, examples, handler } from "./remote/flags.ts"

const list = Command.make(
  "list",
  common,
  handler(async () => (await import("./remote/listFlows.ts")).listFlows)
).pipe(
  Command.withDescription("List the flows that can be started, with their payloads' fields"),
  Command.withExamples(examples(["With each flow's JSON Schemas", "flows list --json"]))
)

/** `signalbox flows` */
export const flows = Command.make("flows").pipe(
  Command.withDescription("See a running server's flows"),
  Command.withSubcommands([list])
)
