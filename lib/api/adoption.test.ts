import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, HumanTask, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { asAdmin, serve } from "./test-support/serve.ts"

const pin = Schema.Redacted(Schema.String)
const Pay = Action.make("Pay", { payload: { pin, fee: Schema.Number }, success: Schema.String, tier: "irreversible" })

/** The second version wraps the body, and raises the fee of a run that has one. */
const version = (isEdited) => {
  const body = (payload) => {
    const fee = payload.fee && isEdited ? 2 : payload.fee
    const question = HumanTask.action.call({ name: "ok", kind: "confirm", prompt: "Ok?" })
    const steps = Node.andThen(
      Pay.call({ pin: payload.pin, fee }),
      Node.andThen(question, WaitFor.action.call({ name: "go" }))
    )
    return isEdited ? Node.map(steps, String) : steps
  }
  const flow = Flow.make("Order", {
    payload: { pin, fee: Schema.Number },
    success: Schema.Json,
    error: Schema.Unknown,
    body
  })
  return Layer.mergeAll(
    Interpreter.layer(flow),
    Pay.toLayer(() => Effect.succeed("paid"))
  )
}

const deployed = async (fees, before) => {
  const first = await serve({ flows: version(false) })
  for (const [id, fee] of Object.entries(fees)) await first.run("Order", { pin: "hunter2", fee }, "suspended", { id })
  await before?.(first)
  await first.stop()
  return serve({ directory: first.directory, flows: version(true) })
}

const answer = async ({ api, until }, id) => {
  await api.answer((await api.getRun(id)).waits[0].taskId, true)
  await until(
    () => api.getRun(id),
    ({ waits, status }) => status === "suspended" && waits[0]?.signal
  )
}

test("a run adopts a plan, its page shows the old steps at their new nodes, and the audit log says who did it", async () => {
  const box = await deployed({ a: 0 })
  const { api } = box
  const { waits } = await api.getRun("a")
  const [paid] = (await api.getNode("a", { node: "root.flow.andThen" })).steps
  const preview = await (await box.send("/api/v1/runs/a/adoption-preview", { headers: asAdmin })).json()
  expect(preview).toMatchObject({ added: ["root.flow"], removed: [], wouldFail: false })
  expect(preview.steps).toMatchObject([
    { key: paid.key, from: "root.flow.andThen", to: "root.flow.map.andThen", fate: "kept" },
    { name: "ok", taskId: waits[0].taskId, fate: "kept", state: "open" }
  ])

  await api.adopt("a", { state: preview.state, reason: "Release 2" })
  const run = await box.reaches("a", "suspended")
  expect(run.waits).toMatchObject([{ taskId: waits[0].taskId, node: "root.flow.map.then.andThen" }])
  expect(await api.getNode("a", { node: "root.flow.map.andThen" })).toMatchObject({ state: "replayed", steps: [paid] })
  const events = (await api.getHistory("a")).items
  expect(events.filter(({ kind }) => kind === "damaged")).toEqual([])
  expect(new Set(events.filter(({ subject }) => subject === "Pay").map(({ node }) => node))).toEqual(
    new Set(["root.flow.map.andThen"])
  )
  expect((await api.listAudit({ action: "adopt" })).items).toMatchObject([
    { runId: "a", reason: "Release 2", detail: { kept: 2, left: [] } }
  ])
  await expect(api.adopt("a", { state: preview.state })).rejects.toMatchObject({ status: 409, code: "run_moved" })
})

test("runs with the same difference are found however far they have come, and each gets a result", async () => {
  const box = await deployed({ a: 0, further: 0, moves: 0, dearer: 1 }, (first) => answer(first, "further"))
  const { api } = box
  const { difference } = await api.previewAdoption("a")
  const { items, nextCursor } = await api.listAlike("a", { difference })
  expect([items.map(({ id }) => id), nextCursor]).toEqual([["a", "further", "moves"], null])

  const dearer = await api.previewAdoption("dearer")
  expect(dearer.steps[0]).toMatchObject({
    because: "input_changed",
    input: { pin: "<redacted>", fee: 1 },
    result: "paid"
  })
  expect(JSON.stringify(dearer)).not.toContain("hunter2")
  await expect(api.adopt("dearer", { state: dearer.state })).rejects.toMatchObject({
    status: 422,
    code: "consent_required"
  })

  await api.signal("moves", "go", 1)
  const runs = [...items, { id: "dearer", state: dearer.state }, { id: "nobody", state: "" }]
  const results = (await api.adoptMany({ difference, runs })).items
  expect(results.map(({ refusal }) => refusal?.code)).toEqual([
    undefined,
    undefined,
    "run_moved",
    "other_difference",
    "run_not_found"
  ])
  await api.signal("further", "go", 1)
  expect(await box.reaches("further", "completed")).toMatchObject({ result: "1" })
})
