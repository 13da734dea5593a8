/** The workloads as flows. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, Flow, Interpreter, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"

const Numbered = Schema.Struct({ i: Schema.Int })
const Step = Action.make("step", { payload: Numbered, success: Numbered })

const steps = (count: number) => Array.from({ length: count }, (_, i) => Step.call({ i }))
const atOnce = (count: number) => Node.all(Object.fromEntries(steps(count).map((step, i) => [`s${i}`, step])))
const signal = () => WaitFor.action.call({ name: "go" })

export const Chain = Flow.make("chain", {
  payload: { count: Schema.Int },
  success: Numbered,
  body: ({ count }) => steps(count).reduce((earlier, step) => Node.andThen(earlier, step))
})

export const Fan = Flow.make("fan", {
  payload: { count: Schema.Int },
  success: Schema.Int,
  body: ({ count }) => Node.map(atOnce(count), (values) => Object.keys(values).length)
})

export const Wait = Flow.make("wait", {
  payload: {},
  success: Schema.Json,
  error: WaitFor.WaitForRequestInvalid,
  body: signal
})

export const FanThenWait = Flow.make("fan-then-wait", {
  payload: { count: Schema.Int },
  success: Schema.Json,
  error: WaitFor.WaitForRequestInvalid,
  body: ({ count }) => Node.andThen(atOnce(count), signal())
})

const Lap = Schema.Struct({ i: Schema.Int, rounds: Schema.Int })

export const Loop: Flow.Flow<"loop", typeof Lap, Schema.Int, Schema.Never, Action.Requirement<"step">> = Flow.make(
  "loop",
  {
    payload: Lap,
    success: Schema.Int,
    maxRounds: 10_000,
    body: ({ i, rounds }) =>
      Node.andThen(Step.call({ i }), i + 1 < rounds ? Loop.to({ i: i + 1, rounds }) : Flow.done(rounds))
  }
)

export const flows = Layer.mergeAll(
  Step.toLayer(({ i }) => Effect.succeed({ i })),
  Interpreter.layer(Chain),
  Interpreter.layer(Fan),
  Interpreter.layer(Wait),
  Interpreter.layer(FanThenWait),
  Interpreter.layer(Loop)
)
