/** An announcement that goes back to its author, a round at a time, until it passes or stops getting better. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter, Stall } from "signalbox"
import { Node } from "signalbox/plan"
import { save, sha256 } from "./books.ts"

class NoProgress extends Schema.TaggedError<NoProgress>()("proofread/NoProgress", { message: Schema.String }) {}

const Failure = Schema.Union([NoProgress, HumanTask.HumanTaskFailed])
const Filed = Schema.Struct({ text: Schema.String, file: Schema.String })
const Draft = Schema.Struct({ text: Schema.String, streaks: Stall.State })

const FindProblems = Action.make("proofread/find-problems", {
  payload: { text: Schema.String },
  success: Schema.Array(Schema.String)
})
const FileText = Action.make("proofread/file-text", { payload: { text: Schema.String }, success: Filed })

type Steps = Action.Requirement<"proofread/find-problems" | "proofread/file-text">

const patience = Stall.policy({ rounds: 3 })

const review = ({ text, streaks }: typeof Draft.Type, problems: ReadonlyArray<string>) => ({
  ...Stall.observe(patience, streaks, { checks: problems }),
  prompt: ["Please rewrite this:", text.replaceAll(/^/gm, "> "), problems.map((line) => `- ${line}`).join("\n")].join(
    "\n\n"
  )
})

const Round: Flow.Flow<"proofread/round", typeof Draft, typeof Filed, typeof Failure, Steps> = Flow.make(
  "proofread/round",
  {
    payload: Draft,
    success: Filed,
    error: Failure,
    body: (draft) =>
      FindProblems.call({ text: draft.text }).pipe(
        Node.map((problems) => ({ isClean: problems.length === 0, ...review(draft, problems) })),
        Node.branch({
          if: ({ isClean }) => isClean,
          then: () => FileText.call({ text: draft.text }),
          else: (verdict) =>
            Node.branch(Node.succeed(verdict), {
              if: ({ stalled }) => stalled !== undefined,
              then: () => Node.fail(new NoProgress({ message: "Three drafts in a row had the same problems" })),
              else: ({ prompt, state }) =>
                HumanTask.action.call({ name: "Rewrite", kind: "ask", prompt }).pipe(
                  HumanTask.decode(Schema.String),
                  Node.bindPlanned((text) => Round.to({ text, streaks: state }))
                )
            })
        })
      )
  }
)

// The loop's state is in the payload of its rounds. This flow keeps that out of the form.
export const Proofread = Flow.make("proofread", {
  description: "Checks an announcement, and asks for a rewrite until it has no problems. Each draft is a round.",
  payload: {
    text: Schema.NonEmptyString.annotate({ title: "Announcement", examples: ["The the shop closes on TODO"] })
  },
  success: Filed,
  error: Failure,
  maxRounds: 20,
  body: ({ text }) => Round.to({ text, streaks: Stall.initial })
})

const rules: ReadonlyArray<readonly [problem: string, applies: (text: string) => boolean]> = [
  ["A word is doubled.", (text) => /\b(\w+)\s+\1\b/i.test(text)],
  ["It still has a TODO.", (text) => /\bTODO\b/.test(text)],
  ["It does not end with a full stop, a question mark or an exclamation mark.", (text) => !/[.?!]$/.test(text.trim())],
  ["It is longer than 280 characters.", (text) => text.length > 280]
]

const actions: Layer.Layer<Flow.Requirements<typeof Round>> = Layer.mergeAll(
  FindProblems.toLayer(({ text }) =>
    Effect.succeed(rules.filter(([, applies]) => applies(text)).map(([problem]) => problem))
  ),
  FileText.toLayer(({ text }) => {
    const file = `${sha256(text)}.txt`
    return Effect.as(save("announcements", file, text), { text, file })
  })
)

export const ProofreadLayer = Layer.merge(actions, Interpreter.layer(Proofread))
