import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it, onTestFinished } from "vitest"
import { Action, DurableClock, Flow, Interpreter } from "../../../flow/index.ts"
import { createTestEngine } from "../../../testing/index.ts"

class TimedOut extends Schema.TaggedError<TimedOut>()("TimedOut", {}) {}

const Checkout = Action.make("checkout", { payload: {}, error: Schema.Union([TimedOut, Schema.String]) })
const Shop = Flow.make("shop", { payload: {}, error: Checkout.errorSchema, body: () => Checkout.call({}) })

const checkOut = async (body) => {
  const implementation = Checkout.toLayer(() => Effect.asVoid(body))
  const engine = await createTestEngine(Layer.merge(implementation, Interpreter.layer(Shop)))
  onTestFinished(() => engine.close())
  const run = await engine.start(Shop, {})
  await engine.skip("1 day")
  return run.result()
}

const failsAtFirst = (times: number, error: unknown = new TimedOut()) =>
  Effect.suspend(() => (times-- > 0 ? Effect.fail(error) : Effect.void))

/** A bank that notes the key of each request, and then gives `reply`. */
const makeBank = (reply: Effect.Effect<void, unknown> = Effect.void) => {
  const keys: Array<string | undefined> = []
  const execute = Effect.flatMap(Action.CurrentInvocationKey, (key) => (keys.push(key), reply))
  return {
    charge: (idempotencyKey?: string) =>
      Action.make({ name: "charge", tier: "irreversible", idempotencyKey, error: Checkout.errorSchema, execute }),
    counts: () => ({ requests: keys.length, keys: new Set(keys).size })
  }
}

const retry = Effect.retry({ times: 5 })

describe("an irreversible action under Effect.retry", () => {
  it.each([new TimedOut(), "timed out"])("keeps its key when it fails with %s", async (error) => {
    const bank = makeBank(failsAtFirst(2, error))
    await checkOut(retry(Effect.suspend(() => bank.charge("A-1"))))
    expect(bank.counts()).toEqual({ requests: 3, keys: 1 })
  })

  it("is not tried again if it has no key", async () => {
    const bank = makeBank(failsAtFirst(2))
    await expect(checkOut(retry(bank.charge()))).rejects.toThrow(/has no idempotencyKey/)
    expect(bank.counts().requests).toBe(1)
  })

  it("gives its recorded result when something after it fails", async () => {
    const bank = makeBank()
    await checkOut(retry(Effect.andThen(bank.charge("A-1"), failsAtFirst(2))))
    expect(bank.counts().requests).toBe(1)
  })

  it("gives its recorded result after a timeout that it outlasted", async () => {
    const bank = makeBank(Effect.sleep("2 seconds"))
    await checkOut(Effect.orDie(retry(Effect.timeout(bank.charge("A-1"), "1 second"))))
    expect(bank.counts().requests).toBe(1)
  })

  it("names Action.retry when it has succeeded and the next call may or may not be the same", async () => {
    const bank = makeBank()
    const block = Effect.andThen(bank.charge(), failsAtFirst(2, "no mail"))
    await expect(checkOut(retry(block))).rejects.toThrow(/Use Action.retry/)
    expect(bank.counts().requests).toBe(1)
  })

  it("replays its tries when its step is entered again, and a later call is a step of its own", async () => {
    const bank = makeBank(failsAtFirst(2))
    const sleep = DurableClock.sleep({ name: "cooling off", duration: "1 hour" })
    await checkOut(Effect.all([retry(bank.charge("A-1")), bank.charge("A-1"), sleep]))
    expect(bank.counts()).toEqual({ requests: 4, keys: 2 })
  })

  it.each(["A-1", undefined])("replays tries that version 0.1.0 recorded as separate steps, key %s", async (key) => {
    const bank = makeBank(failsAtFirst(2))
    const charge = bank.charge(key)
    // `eventually` leaves the record that 0.1.0 left of a retry. The step is entered again after the sleep.
    const entries = [Effect.eventually(charge), retry(charge)]
    const sleep = DurableClock.sleep({ name: "cooling off", duration: "1 hour" })
    await checkOut(Effect.suspend(() => Effect.andThen(entries.shift()!, sleep)))
    expect([entries, bank.counts()]).toEqual([[], { requests: 3, keys: 3 }])
  })
})

describe("a loop of irreversible actions", () => {
  it("runs each turn of Effect.repeat", async () => {
    const bank = makeBank()
    await checkOut(Effect.repeat(bank.charge(), { times: 2 }))
    expect(bank.counts()).toEqual({ requests: 3, keys: 3 })
  })

  it("runs each item whose own block of Action.retry failed before the call", async () => {
    const bank = makeBank()
    const blocks = [0, 1, 0].map((times) => Effect.andThen(failsAtFirst(times), bank.charge()))
    await checkOut(Effect.forEach(blocks, (block) => Action.retry(block, { times: 5 })))
    expect(bank.counts()).toEqual({ requests: 3, keys: 3 })
  })

  it("runs each item that has a key of its own under Effect.retry", async () => {
    const bank = makeBank()
    const blocks = [0, 1, 2].map((times) => Effect.andThen(failsAtFirst(times), bank.charge(`A-${times}`)))
    await checkOut(Effect.forEach(blocks, (block) => retry(block)))
    expect(bank.counts()).toEqual({ requests: 3, keys: 3 })
  })
})
