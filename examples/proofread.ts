/** An announcement that goes back to its author, a round at a time, until it passes or stops getting better. */
import { Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter, Stall } from "signalbox"
import { Node } from "signalbox/plan"
import { save, sha256 } from "./books.ts"

class NoProgress extends Schema.TaggedError<NoProgress>()("proofread/NoProgress", { message: Schema.String }) {}

const Filed = Schema.Struct({ text: Schema.String, file: Schema.String })

const FindProblems = Action.make("proofread/find-problems", {
  payload: { text: Schema.String },
  success: Schema.Array(Schema.String)
})
const FileText = Action.make("proofread/file-text", { payload: { text: Schema.String }, success: Filed })

const patience = Stall.policy({ rounds: 3 })

const Round = Flow.loop("proofread/round", {
  payload: { text: Schema.String, streaks: Stall.State },
  success: Filed,
  error: NoProgress,
  body: ({ text, streaks }, { again, done }) =>
    Node.steps()
      .step("problems", () => FindProblems.call({ text }))
      .step("review", ({ problems }) =>
        Node.compute(problems, (found) => {
          const { state, stalled } = Stall.observe(patience, streaks, { checks: found })
          const list = found.map((line) => `- ${line}`).join("\n")
          const prompt = `Please rewrite this:\n\n${text.replaceAll(/^/gm, "> ")}\n\n${list}`
          return { isClean: found.length === 0, isStuck: stalled !== undefined, state, prompt }
        })
      )
      .step("finish", ({ review }) =>
        Node.when(
          review.isClean,
          () =>
            Node.steps()
              .step("filed", () => FileText.call({ text }))
              .return(({ filed }) => done(filed)),
          { label: "No problems?" }
        )
      )
      .step("give up", ({ review }) =>
        Node.when(
          review.isStuck,
          () => Node.fail(new NoProgress({ message: "Three drafts in a row had the same problems" })),
          { label: "No better than before?" }
        )
      )
      .step("rewrite", ({ review }) =>
        HumanTask.action
          .call({ name: "Rewrite", kind: "ask", prompt: review.prompt })
          .pipe(HumanTask.decode(Schema.String))
      )
      .return(({ review, rewrite }) => again({ text: rewrite, streaks: review.state }))
})

// The loop's state is in the payload of its rounds. This flow keeps that out of the form.
export const Proofread = Flow.make("proofread", {
  description: "Checks an announcement, and asks for a rewrite until it has no problems. Each draft is a round.",
  payload: {
    text: Schema.NonEmptyString.annotate({ title: "Announcement", examples: ["The the shop closes on TODO"] })
  },
  success: Filed,
  error: NoProgress,
  maxRounds: 20,
  body: ({ text }) => Round.to({ text, streaks: Stall.initial })
})

const problemsIn = (text: string) =>
  [
    /\b(\w+)\s+\1\b/i.test(text) && "A word is doubled.",
    /\bTODO\b/.test(text) && "It still has a TODO.",
    !/[.?!]$/.test(text.trim()) && "It does not end with a full stop, a question mark or an exclamation mark.",
    text.length > 280 && "It is longer than 280 characters."
  ].filter((problem) => problem !== false)

export const ProofreadLayer = Interpreter.layerAll({
  flows: [Proofread],
  actions: [
    FindProblems.implement(async ({ text }) => problemsIn(text)),
    FileText.implement(async ({ text }) => {
      const file = `${sha256(text)}.txt`
      await save("announcements", file, text)
      return { text, file }
    })
  ]
})
