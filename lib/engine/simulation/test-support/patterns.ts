/** Ordinary ways to write a flow that can pay twice, or pay without approval, unless the engine prevents it. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type { Provided } from "../../../flow/Action/model.ts"
import { Action, DurableClock, Flow, HumanTask } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import type { Workspace } from "../../workspace/Workspace.ts"
import type { Outside } from "./Outside.ts"
import type { Pattern, Scenario, StepShape } from "./scenario.ts"

/** The action that a deploy may move from one slot to the other. */
export const movedAction = "payment"
export const batchAction = "batch"

/** What an approved payment is given. */
export interface Approved {
  readonly prompt: string
  readonly answer: unknown
}

const outcome = { success: Schema.String, error: Schema.String }
const irreversible = { ...outcome, tier: "irreversible" } as const

/** The outside world knows an effect by this name, whichever action has caused it. */
const effectNamed = (name: string): StepShape => ({
  kind: "step",
  name,
  tier: "irreversible",
  keyed: false,
  failures: 0,
  backoffMillis: undefined,
  takesMillis: 0,
  nested: false
})

type Plan = Node.Node<unknown, unknown, unknown>

export const makePatterns = ({ deploy }: Scenario, outside: Outside) => {
  const layers = new Set<Layer.Layer<never, never, Workspace>>()
  const work = (name: string, input: unknown = null) => outside.work(effectNamed(name), input)
  const has = (change: Scenario["deploy"], tag: string) => deploy === change && outside.isChanged(tag)

  const stepDoing = (name: string, body: Effect.Effect<unknown, string, Workspace | Provided>) => {
    const step = Action.make(name, { payload: {}, ...outcome })
    layers.add(step.toLayer(() => Effect.as(body, name)))
    return step.call({})
  }

  const PayApproved = Action.make("pay-approved", {
    payload: { name: Schema.String, prompt: Schema.String, answer: Schema.Any },
    ...irreversible
  })
  const payApproved = PayApproved.toLayer(({ name, ...approved }) => work(name, approved satisfies Approved))
  const ApproveAndPay = Flow.make("approve-and-pay", {
    payload: { name: Schema.String, prompt: Schema.String },
    success: Schema.Any,
    error: Schema.Any,
    body: ({ name, prompt }) =>
      Node.bindPlanned(HumanTask.action.call({ name: "Approve", kind: "ask", prompt }), (answer) =>
        PayApproved.call({ name, prompt, answer })
      )
  })

  const Fee = Action.make("fee", { payload: {}, ...irreversible })
  const fee = Fee.toLayer(() => Effect.flatMap(Action.CurrentInvocationKey, (key) => work(`fee ${key}`)))

  const Payment = Action.make(movedAction, { payload: {}, ...irreversible })
  const payment = Payment.toLayer(() => work(movedAction))

  const slot = ({ name, way, isFirst }: Extract<Pattern, { pattern: "slot" }>, tag: string): Plan => {
    const pays = isFirst !== has("call moved", tag)
    if (way === "inline") {
      const inline = Action.make({ name: movedAction, ...irreversible, execute: work(movedAction) })
      return stepDoing(name, pays ? inline : Effect.void)
    }
    layers.add(payment)
    if (way === "plan") return pays ? Payment.call({}) : Node.succeed(name)
    const around = Action.make(name, { payload: {}, ...outcome })
    const pay = Payment.requirement.use(({ action }) => Effect.as(Effect.orDie(action({})), name))
    layers.add(
      Layer.provide(
        around.toLayer(() => (pays ? pay : Effect.succeed(name))),
        payment
      )
    )
    return around.call({})
  }

  const batch = (name: string, tag: string): Plan => {
    const payThenWait = (item: string, position: number) =>
      Effect.andThen(
        Action.make({ name: batchAction, ...irreversible, execute: work(`${name} ${item}`) }),
        DurableClock.sleep({ name: `${name} ${position}`, duration: "2 minutes" })
      )
    return stepDoing(name, Effect.forEach(has("reordered", tag) ? ["a", "b"] : ["b", "a"], payThenWait))
  }

  /** Each arm pays for the same thing, and the predicate changes its mind each time that it is asked. */
  const fickleBranch = (name: string): Plan => {
    const arm = (which: string) => {
      const pay = Action.make(`${name}-${which}`, { payload: {}, ...irreversible })
      layers.add(pay.toLayer(() => work(name)))
      return () => pay.call({})
    }
    return Node.branch(Node.succeed(name), {
      if: () => outside.coin?.() ?? true,
      then: arm("early"),
      else: arm("late")
    })
  }

  /** `tag` is that of the flow which it is written in. */
  const build = (shape: Pattern, tag: string): Plan => {
    const { name } = shape
    switch (shape.pattern) {
      case "approval":
        layers.add(payApproved)
        return ApproveAndPay.call({ name, prompt: `Pay ${has("other amount", tag) ? 10_000 : 100} to ${shape.payee}?` })
      case "fee":
        layers.add(fee)
        return Fee.call({})
      case "slot":
        return slot(shape, tag)
      case "batch":
        return batch(name, tag)
      case "fickle branch":
        return fickleBranch(name)
    }
  }
  return { build, layers }
}
