/** One action that does as its name says and logs each run of its body, and short forms of the waits. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, HumanTask, Sleep, WaitFor } from "../index.ts"

const schemas = {
  payload: { name: Schema.String, value: Schema.optional(Schema.Json) },
  success: Schema.Json,
  error: Schema.String
}

export const Step = Action.make("step", schemas)
const Pay = Action.make("step/pay", { ...schemas, tier: "irreversible" })

/** Gives `value`, or else its name. A name with `fail` or `die` in it does that, and one with `slow` waits for `release`. */
export const step = (name: string, value?: Action.PlannedPayload<Schema.Json>) => Step.call({ name, value })

/** Like `step`, but irreversible and without a key. */
export const pay = (name: string, value?: Action.PlannedPayload<Schema.Json>) => Pay.call({ name, value })

export const signalled = (name: string) => WaitFor.action.call({ name })

export const sleep = (millis: number) => Sleep.action.call({ millis })

export const confirm = (name: string) => HumanTask.action.call({ name, kind: "confirm", prompt: `${name}?` })

export const makeSteps = () => {
  const calls: Array<string> = []
  const interrupted: Array<string> = []
  const latches = new Map<string, Latch.Latch>()
  const latch = (key: string) => latches.get(key) ?? latches.set(key, Latch.makeUnsafe()).get(key)!
  const handler = ({ name, value = name }: typeof Step.payloadSchema.Type) =>
    Effect.gen(function* () {
      calls.push(name)
      yield* latch(`began ${name}`).open
      if (name.includes("slow")) yield* latch(`released ${name}`).await
      if (name.includes("die")) return yield* Effect.die(new Error(name))
      return name.includes("fail") ? yield* Effect.fail(name) : value
    }).pipe(Effect.onInterrupt(() => Effect.sync(() => interrupted.push(name))))
  const layer = Layer.merge(Step.toLayer(handler), Pay.toLayer(handler))
  return {
    calls,
    interrupted,
    layer,
    began: (name: string) => Effect.runPromise(latch(`began ${name}`).await),
    release: (name: string) => latch(`released ${name}`).openUnsafe()
  }
}
