import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { defaults } from "../host/settings.ts"
import { common, examples, handler, reason, text } from "./remote/flags.ts"
import { setting } from "./setting.ts"

const declare = Command.make(
  "declare",
  { database: setting("database", "URL", `The database (default ${defaults.database})`) },
  (flags) => Effect.promise(async () => (await import("../host/transfer.ts")).declareRestoreCommand(flags))
).pipe(
  Command.withDescription(
    "Say that the database was put back by a disk snapshot, so that the next start holds its runs"
  )
)

const items = Command.make(
  "items",
  common,
  handler(async () => (await import("./remote/restoredItems.ts")).listItems)
).pipe(Command.withDescription("Count the held queue items that belong to no open run"))

const decision = { queue: text("queue", "QUEUE", "Only this queue's"), reason, ...common }

const release = Command.make(
  "release-items",
  decision,
  handler(async () => (await import("./remote/restoredItems.ts")).releaseItems)
).pipe(
  Command.withDescription("Let workers handle those items"),
  Command.withExamples(examples(["Those of one queue", "restore release-items --queue mail"]))
)

const drop = Command.make(
  "drop-items",
  decision,
  handler(async () => (await import("./remote/restoredItems.ts")).dropItems)
).pipe(Command.withDescription("Give those items up, because they were handled after the backup"))

/** `signalbox restore` */
export const restore = Command.make("restore").pipe(
  Command.withDescription("Deal with a database that has been put back to an earlier state"),
  Command.withSubcommands([declare, items, release, drop])
)
