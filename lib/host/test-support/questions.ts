/** A flow that puts one question to one assignee, or with none to any operator. */
import { Schema } from "effect"
import { Flow, HumanTask, Interpreter } from "signalbox"

export default Interpreter.layer(
  Flow.make("Ask", {
    payload: { assignee: Schema.String },
    success: Schema.Json,
    error: HumanTask.HumanTaskFailed,
    body: ({ assignee }) =>
      HumanTask.action.call({
        name: "q",
        kind: "confirm",
        prompt: "Go on?",
        ...(assignee ? { assignees: [assignee] } : {})
      })
  })
)
