import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { runStatuses } from "../store/entries.ts"
import { argument, common, examples, file, handler, optional, optionalArgument } from "./remote/flags.ts"
import { paging, reason, repeated, text, toggle } from "./remote/flags.ts"

const id = argument("RUN", "The run's id")

const timeout = text("timeout", "TIME", "Stop waiting after this long, such as 30s, 5m or 2h. The run goes on")

const endings = "exits with 0 if it completes, 3 if it fails, 4 if it is cancelled, 5 in quarantine and 6 at --timeout."

const previewed = {
  dryRun: toggle("dry-run", "Show the preview, and change nothing"),
  yes: toggle("yes", "Go on without being asked. It does not stand in for --consent"),
  consent: repeated(Flag.String("consent"), "STEP", "Let a step that cannot be undone run, by its id or its action"),
  state: text("state", "STATE", "Go on only if the preview is still the one with this state"),
  reason
}

const list = Command.make(
  "list",
  {
    status: repeated(Flag.Literals("status", runStatuses), "STATUS", "Only those with this status"),
    flow: text("flow", "FLOW", "Only this flow's"),
    search: text("search", "WORDS", "Only those with each word in their id, key or payload"),
    rollbackOwed: toggle(
      "rollback-owed",
      "Only those with a rollback that did not run, and that nobody has dealt with"
    ),
    sort: optional(Flag.Literals("sort", ["newest", "oldest", "updated"]), "ORDER", "Which come first"),
    ...paging,
    ...common
  },
  handler(async () => (await import("./remote/listRuns.ts")).listRuns)
).pipe(
  Command.withDescription("List runs, the newest first"),
  Command.withExamples(
    examples(
      ["What needs a look", "runs list --status failed --status quarantined"],
      ["For a script", "runs list --flow Refund --limit 5000 --json"]
    )
  )
)

const show = Command.make(
  "show",
  { id, ...common },
  handler(async () => (await import("./remote/showRun.ts")).showRun)
).pipe(
  Command.withDescription("Show a run: its values, its steps and what it waits for"),
  Command.withExamples(examples(["For a script", "runs show refund-1042 --json"]))
)

const items = Command.make(
  "items",
  {
    id,
    state: optional(Flag.Literals("state", ["failed", "open", "all"]), "STATE", "Which items (default all)"),
    loop: text("loop", "STEP", "Only this loop's, by its step's name or its node id"),
    round: optional(Flag.Int("round"), "NUMBER", "The loop's round, from 0 (default: the last)"),
    ...common
  },
  handler(async () => (await import("./remote/listItems.ts")).listLoopItems)
).pipe(
  Command.withDescription("List the items of a run's loops, in the order of their lists"),
  Command.withExamples(
    examples(
      ["Every item that failed, and why", "runs items nightly-17 --state failed"],
      ["For a script", "runs items nightly-17 --loop charges --json"]
    )
  )
)

const start = Command.make(
  "start",
  {
    flow: argument("FLOW", "The flow's name"),
    payload: optionalArgument("PAYLOAD", "JSON (default {})"),
    file: file("the payload"),
    set: repeated(Flag.String("set"), "FIELD=VALUE", "Set a field of the payload. Text needs no JSON quotes"),
    id: text("id", "ID", "The run's id. The same id and payload again give the same run"),
    key: text("key", "KEY", "Start at most one run of this flow with this key"),
    wait: toggle("wait", "Follow the run as `runs watch` does, and print its result"),
    timeout,
    reason,
    ...common
  },
  handler(async () => (await import("./remote/start.ts")).startRun)
).pipe(
  Command.withShortDescription("Start a run, and print its id"),
  Command.withDescription(`Start a run, and print its id. With --wait, it ${endings}`),
  Command.withExamples(
    examples(
      ["Field by field", "runs start Refund --set orderId=A-1 --set amount=40"],
      ["From a file, at most once", "runs start Refund --file refund.json --key A-1"],
      ["In a script", `runs start Release '{"version":"1.4.0"}' --wait --timeout 30m`]
    )
  )
)

const watch = Command.make(
  "watch",
  { id, timeout, ...common },
  handler(async () => (await import("./remote/watch.ts")).watchRun)
).pipe(
  Command.withShortDescription("Follow a run to its end, and print its result"),
  Command.withDescription(`Follow a run to its end, and print its result. It ${endings}`),
  Command.withExamples(examples(["Keep the result", "runs watch refund-1042 --timeout 1h > result.json"]))
)

const resume = Command.make(
  "resume",
  { id, ...previewed, ...common },
  handler(async () => (await import("./remote/resume.ts")).resumeRun)
).pipe(
  Command.withDescription("Preview what a parked or quarantined run would do, and let it go on"),
  Command.withExamples(
    examples(
      ["Look, and be asked", "runs resume refund-1042"],
      ["In a script", "runs resume refund-1042 --yes --consent SendRefund"]
    )
  )
)

const retry = Command.make(
  "retry",
  {
    id,
    from: text("from", "STEP", "The step's name, action or node id (default: where the run failed)"),
    round: optional(Flag.Int("round"), "NUMBER", "The step's round, from 0 (default: the last)"),
    stands: repeated(
      Flag.String("stands"),
      "STEP",
      "Keep a step that a catch arm may have undone, by its id or its action"
    ),
    undone: repeated(Flag.String("undone"), "STEP", "Run such a step again, with what depends on it"),
    ...previewed,
    ...common
  },
  handler(async () => (await import("./remote/retry.ts")).retryRun)
).pipe(
  Command.withDescription("Preview and retry an ended run from a step, as a new run, or end a failed step's backoff"),
  Command.withExamples(
    examples(
      ["See what would run again", "runs retry refund-1042 --dry-run"],
      ["From an earlier step, in a script", "runs retry refund-1042 --from CheckOrder --yes --consent SendRefund"]
    )
  )
)

const cancel = Command.make(
  "cancel",
  { id, reason, ...common },
  handler(async () => (await import("./remote/steer.ts")).cancelRun)
).pipe(
  Command.withDescription("Cancel a run. Its rollbacks run"),
  Command.withExamples(examples(["With a reason", `runs cancel refund-1042 --reason "Asked twice"`]))
)

const quarantine = Command.make(
  "quarantine",
  { id, reason: Flag.String("reason").pipe(Flag.withMetavar("TEXT"), Flag.withDescription("Why")), ...common },
  handler(async () => (await import("./remote/steer.ts")).quarantineRun)
).pipe(
  Command.withDescription(
    "Hold a run with its descendants and queue items, so that nothing starts until it is resumed"
  ),
  Command.withExamples(examples(["Hold it", `runs quarantine refund-1042 --reason "Checking with the bank"`]))
)

const decideRepeat = Command.make(
  "decide-repeat",
  {
    id,
    decision: Flag.Literals("decision", ["run", "reuse"]).pipe(
      Flag.withMetavar("CHOICE"),
      Flag.withDescription("Let the step run, or give it the result of the earlier call")
    ),
    step: Flag.String("step").pipe(
      Flag.atLeast(1),
      Flag.withMetavar("STEP"),
      Flag.withDescription("The held step, by its action or its node id")
    ),
    reason,
    ...common
  },
  handler(async () => (await import("./remote/steer.ts")).decideRepeat)
).pipe(
  Command.withDescription("Say whether a step that may repeat an earlier call runs"),
  Command.withExamples(
    examples(["It was paid already", "runs decide-repeat refund-1042 --step SendRefund --decision reuse"])
  )
)

const resolveRollbacks = Command.make(
  "resolve-rollbacks",
  { id, note: Flag.String("note").pipe(Flag.withMetavar("TEXT"), Flag.withDescription("What was done")), ...common },
  handler(async () => (await import("./remote/steer.ts")).resolveRollbacks)
).pipe(
  Command.withDescription("Record that a run's rollbacks which did not run are dealt with"),
  Command.withExamples(
    examples(["After undoing it by hand", `runs resolve-rollbacks trip-7 --note "Cancelled the room by phone"`])
  )
)

const skipUndo = Command.make(
  "skip-undo",
  {
    id,
    step: Flag.String("step").pipe(
      Flag.withMetavar("ACTION"),
      Flag.withDescription("The action whose undo is dealt with, or the undo's id")
    ),
    note: Flag.String("note").pipe(Flag.withMetavar("TEXT"), Flag.withDescription("What was done")),
    ...common
  },
  handler(async () => (await import("./remote/undos.ts")).skipUndo)
).pipe(
  Command.withDescription("Record that the undo which holds a run is dealt with, and go on with the rest"),
  Command.withExamples(
    examples(["After undoing it by hand", `runs skip-undo trip-7 --step BookRoom --note "Cancelled the room by phone"`])
  )
)

const signal = Command.make(
  "signal",
  {
    id,
    name: argument("NAME", "The name that the run waits for"),
    value: optionalArgument("VALUE", "JSON (default null)"),
    file: file("the value"),
    reason,
    ...common
  },
  handler(async () => (await import("./remote/steer.ts")).signalRun)
).pipe(
  Command.withDescription("Send a run a signal, which is kept if it comes early"),
  Command.withExamples(examples(["With a value", `runs signal order-17 shipped '{"carrier":"DHL"}'`]))
)

const freeId = Command.make(
  "free-id",
  { id, reason, ...common },
  handler(async () => (await import("./remote/steer.ts")).freeRunId)
).pipe(
  Command.withDescription("Let the id or key of a pruned run start a new run, which does every step again"),
  Command.withExamples(examples(["With a reason", `runs free-id refund-1042 --reason "The refund bounced"`]))
)

/** `signalbox runs` */
export const runs = Command.make("runs").pipe(
  Command.withDescription("Start, follow and steer a running server's runs"),
  Command.withSubcommands([
    list,
    show,
    items,
    start,
    watch,
    resume,
    retry,
    cancel,
    quarantine,
    decideRepeat,
    resolveRollbacks,
    skipUndo,
    signal,
    freeId
  ])
)
