/** A flows file of its own: a model works on a request with tools, and a person approves each risky call. */
import { Schema } from "effect"
import { Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"
import { AskModel, askModel, longestText, Message, ModelFailed, ToolCall } from "../model/chat.ts"
import { FindOrder, findOrder, readCall, RefundOrder, refundOrder, tools } from "./tools.ts"

class OutOfTurns extends Schema.TaggedError<OutOfTurns>()("agent/OutOfTurns", { message: Schema.String }) {}

const Failure = Schema.Union([ModelFailed, OutOfTurns])
const mostTurns = 8

/** The person is shown the very values that the refund is given. */
const RefundIfApproved = Flow.make("agent/refund-if-approved", {
  payload: RefundOrder.payloadSchema,
  success: Schema.String,
  body: (refund) =>
    Node.steps()
      .step("approved", () =>
        HumanTask.action.call({
          name: "Approve refund",
          kind: "confirm",
          prompt: "The agent wants to refund an order. Allow it?",
          context: refund
        })
      )
      .return(({ approved }) =>
        Node.when(
          approved,
          () => RefundOrder.call(refund),
          () => Node.succeed("Not refunded: a person refused it. Do not ask again."),
          { label: "Approved?" }
        )
      )
})

/** Gives the text that the model gets back for one call. */
const UseTool = Flow.make("agent/use-tool", {
  payload: ToolCall,
  success: Schema.String,
  body: (call) =>
    Node.branch(Node.compute(call, readCall), {
      label: "Is the call wrong?",
      if: (request) => "problem" in request,
      then: ({ problem }) => Node.succeed(problem),
      else: (request) =>
        Node.branch(request, {
          label: "Is the tool safe?",
          if: (checked) => checked.name === "find_order",
          then: (safe) => FindOrder.call(safe.arguments),
          else: (risky) => RefundIfApproved.call(risky.arguments)
        })
    })
})

const Turn = Flow.loop("agent/turn", {
  payload: { messages: Schema.Array(Message), turn: Schema.Int },
  defaults: { turn: 1 },
  success: Schema.String,
  error: Failure,
  body: ({ messages, turn }, { again, done }) =>
    Node.steps()
      .step("reply", () => AskModel.call({ messages, tools }))
      .step("finish", ({ reply }) =>
        Node.when(
          Node.compute(reply.calls, (calls) => calls.length === 0),
          () => done(reply.text),
          { label: "Has an answer?" }
        )
      )
      // Before the tools, so that none runs whose result the model would never see.
      .step("give up", () =>
        Node.when(
          turn >= mostTurns,
          () => Node.fail(new OutOfTurns({ message: `The model had no answer after ${mostTurns} turns.` })),
          { label: "Out of turns?" }
        )
      )
      // One at a time, since a call may depend on what the one before it did.
      .step("results", ({ reply }) =>
        Node.forEach(
          reply.calls,
          (call) =>
            Node.steps()
              .step("content", () => UseTool.call(call))
              .return(({ content }) => ({ tool_call_id: call.id, content })),
          { concurrency: 1 }
        )
      )
      .step("history", (latest) =>
        Node.compute({ reply: latest.reply, results: latest.results }, ({ reply, results }) => [
          ...messages,
          Message.make({ role: "assistant", content: reply.text, tool_calls: reply.calls }),
          ...results.map((result) => Message.make({ role: "tool", ...result }))
        ])
      )
      .return(({ history }) => again({ messages: history, turn: turn + 1 }))
})

// The loop's state is the conversation. This flow keeps that out of the form.
export const Agent = Flow.make("agent", {
  description: "Has a model work on a request. It may look orders up, and needs a person's approval for each refund.",
  payload: {
    request: Schema.NonEmptyString.check(Schema.isMaxCodePoints(longestText)).annotate({
      title: "Request",
      format: "multiline",
      examples: ["The lamp of order A-1042 arrived broken. Refund it."]
    })
  },
  success: Schema.String,
  error: Failure,
  body: ({ request }) =>
    Turn.to({
      messages: [
        { role: "system", content: "You work at a shop's support desk. Use the tools, and then say what you did." },
        { role: "user", content: request }
      ]
    })
})

export default Interpreter.layerAll({ flows: [Agent], actions: [askModel, findOrder, refundOrder] })
