import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { argument, common, examples, file, handler, optional, optionalArgument, paging, text } from "./remote/flags.ts"

const list = Command.make(
  "list",
  {
    view: optional(
      Flag.Literals("view", ["all", "mine", "answered"]),
      "VIEW",
      "The open ones (the default), those that you may answer, or the answered"
    ),
    run: text("run", "RUN", "Only this run's"),
    search: text("search", "WORDS", "Only those with each word in their name, question, context, flow or run id"),
    ...paging,
    ...common
  },
  handler(async () => (await import("./remote/showTasks.ts")).listTasks)
).pipe(
  Command.withDescription("List questions, the nearest deadline first"),
  Command.withExamples(examples(["What waits for you", "tasks list --view mine"]))
)

const show = Command.make(
  "show",
  { id: argument("TASK", "The task's id"), ...common },
  handler(async () => (await import("./remote/showTasks.ts")).showTask)
).pipe(
  Command.withDescription("Show a question in full, with its context"),
  Command.withExamples(examples(["Read it before you answer", "tasks show 12"]))
)

const answer = Command.make(
  "answer",
  {
    first: optionalArgument("TASK", "The task's id. Leave it out with --run"),
    second: optionalArgument("ANSWER", "yes or no, an option, plain text or JSON, as the question asks"),
    run: text("run", "RUN", "Answer this run's one open question"),
    name: text("name", "NAME", "Answer only a question of this name"),
    file: file("the answer"),
    comment: text("comment", "TEXT", "A note that is kept with the answer"),
    ...common
  },
  handler(async () => (await import("./remote/answer.ts")).answerTask)
).pipe(
  Command.withDescription("Answer a question"),
  Command.withExamples(
    examples(
      ["Confirm", `tasks answer 12 yes --comment "Receipt checked"`],
      ["Choose an option, by the run", "tasks answer --run release-7 --name region Europe"],
      ["Fill in a form", "tasks answer 14 --file decision.json"]
    )
  )
)

/** `signalbox tasks` */
export const tasks = Command.make("tasks").pipe(
  Command.withDescription("List and answer a running server's questions"),
  Command.withSubcommands([list, show, answer])
)
