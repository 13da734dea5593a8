import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test, vi } from "vitest"
import { Action, Flow, Interpreter, WaitFor } from "../../flow/index.ts"
import { makeClient, RunError } from "../client.ts"
import { origin, serve, token } from "../test-support/serve.ts"

const layers = []

/** A flow that gives back its payload. */
const echoOf = (name, fields) => {
  const success = Schema.Struct(fields)
  const step = Action.make(`${name}/step`, { payload: fields, success })
  const flow = Flow.make(name, { payload: fields, success, body: (payload) => step.call(payload) })
  layers.push(step.toLayer(Effect.succeed), Interpreter.layer(flow))
  return flow
}

const Secret = Schema.Redacted(Schema.String.check(Schema.isPattern(/^\d{4}$/)))
class Card extends Schema.Class("Card")({ pin: Secret, owner: Schema.String }) {}
class Declined extends Schema.TaggedError()("Declined", { at: Schema.Date }) {}

const Rich = echoOf("Rich", { at: Schema.Date, cents: Schema.BigInt, note: Schema.Option(Schema.String) })
const Text = echoOf("Text", { text: Schema.String })
const Wallet = echoOf("Wallet", { cards: Schema.Array(Card), spare: Schema.RedactedFromValue(Schema.String) })
const Pin = echoOf("Pin", { pin: Schema.Redacted(Schema.Finite) })
const Either = echoOf("Either", { value: Schema.Union([Schema.String, Secret]) })
const Packed = echoOf("Packed", {
  value: Schema.fromJsonString(Schema.Struct({ pin: Schema.RedactedFromValue(Schema.String) }))
})

const Break = Action.make("Break", { payload: { typed: Schema.Boolean }, error: Declined })
const Fail = Flow.make("Fail", { payload: { typed: Schema.Boolean }, error: Declined, body: (it) => Break.call(it) })
const Wait = Flow.make("Wait", {
  payload: {},
  success: Schema.Json,
  error: Schema.Unknown,
  body: () => WaitFor.action.call({ name: "go" })
})

const flows = Layer.mergeAll(
  ...layers,
  Break.toLayer(({ typed }) => (typed ? new Declined({ at: new Date(5) }) : Effect.die(new Error("a bug")))),
  Interpreter.layer(Fail),
  Interpreter.layer(Wait)
)

test("payloads and outcomes cross the wire in the types of the declaration", async () => {
  const { api } = await serve({ flows })
  const payload = { at: new Date(1e12), cents: 2n ** 70n, note: Option.some("hi") }
  const run = await api.flow(Rich).ensure(payload, { key: "k" })
  expect(await run.result()).toEqual(payload)
  expect((await api.flow(Rich).ensure(payload, { key: "k" })).id).toBe(run.id)
  await expect(api.flow(Rich).ensure(payload, {})).rejects.toThrow("needs a key")
  await expect(api.flow(Rich).start({ ...payload, cents: 1 })).rejects.toMatchObject({ code: "payload_invalid" })

  const long = { text: "x".repeat(100_000) }
  expect(await (await api.flow(Text).start(long)).result()).toEqual(long)

  const failed = await api.flow(Fail).start({ typed: true })
  await expect(failed.result()).rejects.toBeInstanceOf(Declined)
  expect(await failed.outcome()).toMatchObject({ status: "failed", error: { at: new Date(5) } })
  const crashed = (await api.flow(Fail).start({ typed: false })).result()
  await expect(crashed).rejects.toBeInstanceOf(RunError)
  await expect(crashed).rejects.toMatchObject({ code: "defect", message: expect.stringContaining("a bug") })

  const waiting = await api.flow(Wait).start({})
  const mistaken = api.flow(Rich).run(waiting.id)
  for (const call of [mistaken.result, mistaken.cancel])
    await expect(call()).rejects.toMatchObject({ code: "other_flow" })
  await waiting.cancel()
  await expect(waiting.result()).rejects.toMatchObject({ name: "RunError", code: "cancelled" })
  await expect(api.flow(Wait).run("..").get()).rejects.toMatchObject({ code: "invalid_request" })
  await expect(api.flow(Wait).run("nobody").result()).rejects.toMatchObject({ status: 404 })
})

test("a mask is never handed back as a value", async () => {
  const { api } = await serve({ flows })
  const resultOf = async (flow, payload) => (await api.flow(flow).start(payload)).result()
  const pin = Redacted.make("1234")

  const wallet = await resultOf(Wallet, { cards: [new Card({ pin, owner: "Ada" })], spare: pin })
  expect(wallet.cards[0]).toBeInstanceOf(Card)
  expect(wallet.cards[0].owner).toBe("Ada")
  for (const secret of [wallet.cards[0].pin, wallet.spare]) expect(() => Redacted.value(secret)).toThrow()
  await expect(api.flow(Wallet).start(wallet)).rejects.toThrow()

  const masked = { code: "outcome_masked" }
  await expect(resultOf(Pin, { pin: Redacted.make(1234) })).rejects.toMatchObject(masked)
  await expect(resultOf(Either, { value: pin })).rejects.toMatchObject(masked)
  await expect(resultOf(Packed, { value: { pin } })).rejects.toMatchObject(masked)
  expect(await resultOf(Text, { text: "<redacted>" })).toEqual({ text: "<redacted>" })
})

test("waiters share one stream, outlast a restart, and let go when they are aborted", async () => {
  let box = await serve({ flows })
  let isDown = false
  let [streams, openBodies] = [0, 0]
  const client = makeClient({
    baseUrl: origin,
    token,
    fetch: async (url, init) => {
      if (isDown) throw new TypeError("fetch failed")
      const response = await box.send(url, init)
      if (!new Request(url).url.endsWith("/events")) return response
      const { readable, writable } = new TransformStream()
      streams++
      openBodies++
      void response.body
        .pipeTo(writable)
        .catch(() => {})
        .finally(() => openBodies--)
      return new Response(readable, response)
    }
  })
  const [kept, dropped] = [await client.flow(Wait).start({}), await client.flow(Wait).start({})]
  let onOutage
  const outage = new Promise((resolve) => (onOutage = resolve))
  const result = kept.result({ onOutage })
  const controller = new AbortController()
  const givenUp = dropped.result({ signal: controller.signal })
  await box.reaches(kept.id, "suspended")
  controller.abort(new Error("enough"))
  await expect(givenUp).rejects.toThrow("enough")
  await expect.poll(() => streams).toBe(1)

  isDown = true
  box = await box.restart()
  await outage
  isDown = false
  await kept.signal("go", { ok: 1 })
  expect(await result).toEqual({ ok: 1 })
  await expect.poll(() => openBodies).toBe(0)
})

test("waiting on an address that has never answered fails at once", async () => {
  const client = makeClient({ baseUrl: origin, fetch: () => Promise.reject(new TypeError("fetch failed")) })
  await expect(client.flow(Wait).run("any").result()).rejects.toMatchObject({ code: "unreachable" })
})

test.each([
  ["no address", { baseUrl: undefined }, {}, "baseUrl must be"],
  ["an address with no scheme", { baseUrl: "localhost:3000" }, {}, "baseUrl must be"],
  ["a token that no header can hold", { token: "“secret”" }, {}, "The token has"],
  ["a payload that is not JSON", {}, { payload: { at: new Date(0) } }, "payload"],
  ["a reason that is too long", {}, { reason: "x".repeat(100_000) }, "reason"]
])("a call with %s is refused as the caller's mistake, and nothing is sent", async (_, options, request, words) => {
  const fetch = vi.fn()
  const started = makeClient({ baseUrl: origin, fetch, ...options }).startRun({ flow: "Wait", payload: {}, ...request })
  await expect(started).rejects.toMatchObject({ code: "invalid_request", message: expect.stringContaining(words) })
  expect(fetch).not.toHaveBeenCalled()
})
