import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, HumanTask, Interpreter, StepIdentity, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, id, launch, signalled, sleep, step } from "./test-support/stage.ts"

// Stored runs depend on every one of these. They were worked out apart from the library, and must never change.
const run = Effect.runPromise

describe("the derivation", () => {
  const Orders = (idempotencyKey) =>
    Flow.make("orders", { payload: { b: Schema.Number, a: Schema.String }, idempotencyKey, body: () => step("a") })

  it("of a keyed execution id is fixed, and normalises nothing", async () => {
    const idOf = (a) => run(Orders((payload) => payload.a).executionId({ a, b: 0 }))
    expect(await idOf('\u00e9"1')).toBe("dbf5a995e2f280729d3b34958a9a84214cba88e17271c4f087c1c3da9f1bda11")
    expect(await idOf('e\u0301"1')).not.toBe(await idOf('\u00e9"1'))
  })

  it("of a derived execution id is fixed", async () => {
    expect(await run(Flow.derived.mint(Orders(), { b: 1e21, a: "\u00e9" }))).toBe(
      "e76a0d94df91aa60eb521dacfef5a3256cd796935952f78b1551a1d4bbee5354"
    )
  })

  it("of a child's id is fixed", async () => {
    expect(await run(Interpreter.childExecutionId("p", "root.flow", "tag", { b: [2], a: 1 }))).toBe(
      "1d9e2da3bf72247d0154adec86a2f316026f04bd8fb9102f27884ae58a4ad290"
    )
  })

  it.each([
    [{ kind: "action", name: "a" }, "42bd37d74fe1ba262fb7aaa746c5dc9e5ce1c19810323cc2a31234504c995767"],
    [
      { kind: "internal", name: "a", idempotency: "k", site: "root" },
      "d15adad0cbb1584f79a7d2842d2f4df692459625ae4444d51fb6e6a64372c7cf"
    ],
    [
      { kind: "action", name: "a", idempotency: { b: 2, a: 1 } },
      "1706924d321b44d1b8e69ec37426d94b18a82ee22c8a4745bf20fe166bce5a58"
    ]
  ])("of the allocation scope of %j is fixed", async (identity, scope) => {
    expect(await run(StepIdentity.allocationScope(identity))).toBe(scope)
  })

  it.each([
    [
      { runId: "run", ordinal: 0, tier: "unsealed" },
      "96ed8d19ae1446e51a9cb92200cb4d070cdc79e209a71a68c2e1588b6c8a0237"
    ],
    [
      { runId: "run", parentScope: "scope", ordinal: 7, tier: "irreversible" },
      "9d35d6bb5db669fd85721334e5a63297b4fe023e84ac58f93cf804d162e56db9"
    ]
  ])("of the invocation key of %j is fixed", async (input, key) => {
    expect(await run(StepIdentity.invocationKey(input))).toBe(key)
  })

  it("of a scope or a key fails with a SchemaError on unfit material", async () => {
    const unfit = [
      Action.allocationScope({ kind: "action", name: "a", idempotency: { at: new Date(0) } }),
      Action.allocationScope({ kind: "action", name: "a", idempotency: 5 }),
      Action.invocationKey({ runId: "run", ordinal: -1, tier: "unsealed" })
    ]
    expect(await run(Effect.forEach(unfit, Effect.flip))).toMatchObject(unfit.map(() => ({ _tag: "SchemaError" })))
  })

  it("of a token is fixed", async () => {
    const token = "WyJmbG93IiwicnVuIMOpIiwiV2FpdEZvci9nbz8iXQ"
    const address = { flow: flowOf(step("a")), executionId: "run \u00e9" }
    expect(DurableDeferred.tokenFromExecutionId(WaitFor.deferred("go?"), address)).toBe(token)
    expect(await run(DurableDeferred.TokenParsed.parse(token))).toMatchObject({
      flowName: "flow",
      executionId: "run \u00e9",
      deferredName: "WaitFor/go?"
    })
  })
})

describe("a stored run", () => {
  it("has fixed step keys and wait names", async () => {
    const Pay = Action.make("pay", { payload: {}, tier: "irreversible", idempotencyKey: "order-1" })
    const Look = Action.make("look", { payload: { sku: Schema.String }, idempotencyKey: ({ sku }) => ({ sku }) })
    const Same = Action.make("same", { payload: { n: Schema.Number }, idempotencyKey: "v1" })
    const plan = Node.all({
      race: Node.race({ a: step("a") }),
      pay: Pay.call({}),
      look: Look.call({ sku: "1" }),
      same: Same.call({ n: 1 }),
      nap: sleep(1_000),
      go: signalled("go"),
      ask: HumanTask.action.call({ name: "ok", kind: "confirm", prompt: "?", timeoutMs: 1_000 }),
      child: flowOf(signalled("never"), "child").child({})
    })
    const on = await launch(
      plan,
      {},
      Pay.toLayer(() => Action.make({ name: "nested", execute: Effect.void })),
      Look.toLayer(() => Effect.void),
      Same.toLayer(() => Effect.void)
    )
    const { no } = await on.rests()
    const { steps } = await on.world.history(id)
    expect([...steps].map(([key, { attempts }]) => [attempts[0].data.action, key])).toEqual(
      expect.arrayContaining([
        ["step", "53ed4d69ebbfa9b9eeed43a88a2160ec2ba85d5f3d0b522d7b666bfa382ab61f"],
        ["pay", "40978e150cd4eeb3f580a79e59fed426c895106f44970d2a64ee88339a409195"],
        ["nested", "d77874db15a019cc2013338e93f35ece9074fa3685907223851142726fd47652"],
        ["look", "53588efbbb22b9d685d8ab46b487f9a194517b5640f793c498654db83131fd71"],
        ["same", "0f3938c533854bf0488f053c771f390eec56d89f38df7b6d35dbf34dbd03208e"],
        ["system/sleep", "7bcd37d14201930f478daa08a8d03826dfd66770c5a5f504b4b63752cc7bcace"],
        ["system/now", "a4d96be043c013609fa834ec85b3c767623e1ed4e3ff2fd719374b216cfa366e"]
      ])
    )
    const waits = await on.world.client.wait.findMany({ where: { runNo: no } })
    expect(waits.map(({ name }) => name).toSorted()).toEqual([
      "Child/3ae2bd17f0e3ca7c112ba2499d4f58a862faf30f6419853374c2a15e3be03c1f",
      "DurableClock/system/human-task/ok",
      "DurableClock/system/sleep/56932fc74ad5db87eb86570a2de52b83eaeeb95feca259caee20aaf99b501482",
      "Join/3ea7355f4c52a9320ad77779b97340c2629cfe4b5324e0f701a15bde0120673e",
      "WaitFor/go",
      "WaitFor/ok#1"
    ])
  })
})
