import { hostname } from "node:os"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../flow/index.ts"
import { asAdmin, refusal, serve } from "./test-support/serve.ts"

const everyRow = ({ database }) =>
  Promise.all(["run", "entry", "wait", "plan", "quarantine", "audit"].map((table) => database[table].findMany()))

test("a resume is previewed with nothing written, and is tied to that preview only if it says so", async () => {
  const box = await serve()
  const { api } = box
  const { id } = await box.run("Wait", {}, "suspended")
  await api.quarantine(id, "A look")
  const stale = await api.previewResume(id)
  await api.signal(id, "go", 1)

  const before = await everyRow(box)
  const preview = await (await box.send(`/api/v1/runs/${id}/resume-preview`, { headers: asAdmin })).json()
  expect(await everyRow(box)).toEqual(before)
  expect(stale).toMatchObject({ outcome: "parks_again", nodes: [{ effect: "wait" }] })
  expect(preview).toMatchObject({
    outcome: "completes",
    nodes: [{ id: "root.flow", effect: "replay", tier: "sealed" }]
  })
  expect(preview.graph.nodes.map((node) => node.id)).toEqual(["root.flow", "root"])

  const resume = (body) => box.post(`/api/v1/runs/${id}/resume`, JSON.stringify(body))
  expect(await refusal(resume({ state: stale.state }))).toMatchObject({ status: 409, code: "run_moved" })
  expect(await refusal(resume({ state: "" }))).toMatchObject({ status: 409, code: "run_moved" })
  expect((await resume({})).status).toBe(200)
  await box.reaches(id, "completed")
  await expect(api.previewResume(id)).rejects.toMatchObject({ status: 409, code: "run_ended" })
  await expect(api.previewResume("nobody")).rejects.toMatchObject({ status: 404 })
})

test("a bulk resume shows its total a page at a time, and leaves out a run that has moved since", async () => {
  const box = await serve()
  const { api } = box
  const held = await Promise.all([1, 2].map((n) => box.run("Hold", {}, "suspended", { id: `held-${n}` })))
  await box.run("Park", {}, "suspended", { id: "parked" })
  await box.run("Echo", { value: 1 }, "completed", { id: "over" })

  const { items, calls, nextCursor } = await api.previewBulkResume({ filter: {} })
  expect(items.map(({ outcome }) => outcome)).toEqual(["completes", "completes", "parks_again", "refused"])
  expect([calls, nextCursor]).toEqual([[{ action: "Break", tier: "sealed", will: 2, may: 0 }], null])
  const ids = [...Array.from({ length: 100 }, (_, n) => `nobody-${n}`), "parked"]
  const { nextCursor: cursor } = await api.previewBulkResume({ ids })
  expect((await api.previewBulkResume({ ids, cursor })).items).toMatchObject([{ id: "parked" }])

  await api.quarantine(held[1].id, "Not this one")
  const states = items.flatMap(({ id, state }) => (state ? [{ id, state }] : []))
  const bulk = await api.startBulk({ action: "resume", filter: {}, states })
  await expect.poll(() => api.getBulk(bulk.id)).toMatchObject({ state: "finished", done: 2 })
  expect((await api.listBulkResults(bulk.id, { outcome: "refused" })).items).toMatchObject([
    { runId: held[1].id, code: "run_moved" },
    { runId: "over", code: "run_ended" }
  ])
})

test("retry now and wake now end only their own kind of wait, in their own run, and are audited", async () => {
  const box = await serve()
  const { api } = box
  const [flaky, nap] = [await box.run("Retry", {}, "suspended"), await box.run("Nap", {}, "suspended")]
  const [[backoff], [timer]] = [flaky.waits, nap.waits]
  expect([backoff.endsEarlyBy, timer.endsEarlyBy]).toEqual(["retry_now", "wake_now"])
  await expect(api.wakeNow(flaky.id, timer.id)).rejects.toMatchObject({ status: 404, code: "wait_not_found" })
  await expect(api.wakeNow(nap.id, "soon")).rejects.toMatchObject({ status: 404, code: "wait_not_found" })
  await expect(api.wakeNow(flaky.id, backoff.id)).rejects.toMatchObject({ status: 422, code: "not_a_timer" })

  await api.retryNow(flaky.id, backoff.id, "The bank is back", (await api.previewWait(flaky.id, backoff.id)).state)
  await box.until(
    () => api.getRun(flaky.id),
    ({ retrying }) => retrying[0]?.attempt === 2
  )
  expect((await api.listAudit({ action: "retry_now" })).items).toMatchObject([
    { runId: flaky.id, reason: "The bank is back", detail: { action: "Flake", attempt: 1 } }
  ])

  const { state } = await api.previewWait(nap.id, timer.id)
  await api.signal(nap.id, "unrelated", 1)
  await box.reaches(nap.id, "suspended")
  await expect(api.wakeNow(nap.id, timer.id, undefined, state)).rejects.toMatchObject({
    status: 409,
    code: "run_moved"
  })
  await api.quarantine(nap.id, "A look")
  await expect(api.wakeNow(nap.id, timer.id)).rejects.toMatchObject({ status: 409, code: "run_quarantined" })
  await api.resume(nap.id)
  await api.wakeNow(nap.id, timer.id)
  await box.reaches(nap.id, "completed")
  expect((await api.listAudit({ action: "wake_now" })).items).toHaveLength(1)
})

test("a step whose outcome is unknown shows what to look up, and takes only a result that fits", async () => {
  const payload = { card: Schema.Redacted(Schema.String), cents: Schema.Int }
  const success = Schema.Struct({ receipt: Schema.String, note: Schema.optionalKey(Schema.String) })
  const Charge = Action.make("Charge", { payload, success, tier: "irreversible" })
  const Sale = Flow.make("Sale", { payload, success, body: (given) => Charge.call(given) })
  const keys = []
  const charge = Effect.fnUntraced(function* ({ card }) {
    keys.push([yield* Action.CurrentInvocationKey, Redacted.value(card)])
    return yield* Effect.never
  })
  const cutOff = async (box) => {
    await expect.poll(() => keys.length).toBe(++begun)
    const next = await box.restart()
    await next.reaches("sale", "quarantined")
    return next
  }
  let begun = 0
  let box = await serve({ flows: Layer.merge(Charge.toLayer(charge), Interpreter.layer(Sale)) })
  await box.api.startRun({ flow: "Sale", id: "sale", payload: { card: "4242", cents: 950 } })
  box = await cutOff(box)

  const [[key]] = keys
  const before = await everyRow(box)
  const first = await box.api.previewDecision("sale", key)
  expect(await everyRow(box)).toEqual(before)
  expect(first).toMatchObject({
    action: "Charge",
    node: "root.flow",
    invocationKey: key,
    input: { card: "<redacted>", cents: 950 },
    startedAt: expect.any(Number),
    resultSchema: { required: ["receipt"] },
    // The engine has been replaced, but its process lives on.
    worker: { status: "alive", host: hostname(), pid: process.pid },
    mayBeAlive: true
  })
  expect(await box.api.previewResume("sale")).toMatchObject({ outcome: "refused", nodes: [{ effect: "undecided" }] })

  await box.api.decide("sale", key, { decision: "did_not_happen", state: first.state })
  box = await cutOff(box)
  const happened = (result, state) => box.api.decide("sale", key, { decision: "happened", result, state })
  await expect(happened({ receipt: "r-1" }, first.state)).rejects.toMatchObject({ status: 409, code: "run_moved" })
  const { state } = await box.api.previewDecision("sale", key)
  await expect(happened({ receipt: "r-1", ntoe: "typo" }, state)).rejects.toMatchObject({ status: 422 })
  await happened({ receipt: "r-1" }, state)
  expect((await box.reaches("sale", "completed")).result).toEqual({ receipt: "r-1" })
  await expect(box.api.previewDecision("sale", key)).rejects.toMatchObject({ status: 409, code: "outcome_known" })
})
