import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, test } from "vitest"
import { flowOf, makeSteps } from "../engine/test-support/steps.ts"
import { DurableQueue, Flow, WaitFor } from "../flow/index.ts"
import { webhookTo } from "../notify/test-support/office.ts"
import { httpReceiver } from "../notify/test-support/receivers.ts"
import { Node } from "../plan/index.ts"
import { serve } from "./test-support/serve.ts"

const wait = WaitFor.action.call({ name: "go" })
const notices = async ({ database }) => (await database.delivery.findMany()).map(({ kind }) => kind)

describe("a family", () => {
  const ids = ["top", "middle", "leaf"]
  const Mail = DurableQueue.make({ name: "mail", payload: { to: Schema.String }, idempotencyKey: ({ to }) => to })

  /** Each run starts the next, waits for a signal and pays. The top one also waits for a queue that has no worker. */
  const family = async () => {
    const steps = makeSteps()
    const [pay, mail] = [
      steps.step("pay", { tier: "irreversible" }),
      steps.step("mail", {}, DurableQueue.process(Mail, { to: "a" }))
    ]
    const paying = () => Node.andThen(wait, pay())
    const starting = (flow) =>
      steps.step(`start ${flow._tag}`, {}, flow.execute({}, { executionId: flow._tag, discard: true }))
    const leaf = flowOf(paying, "leaf")
    const startLeaf = starting(leaf)
    const middle = flowOf(() => Node.andThen(startLeaf(), paying()), "middle")
    const startMiddle = starting(middle)
    const top = flowOf(() => Node.andThen(startMiddle(), Node.all({ paid: paying(), mailed: mail() })), "top")
    const box = await serve({ flows: steps.layer(top, middle, leaf), env: webhookTo((await httpReceiver()).url) })
    await box.api.startRun({ flow: "top", payload: {}, id: "top" })
    for (const id of ids) await box.reaches(id, "suspended")
    const bulk = async (request) => {
      const { id } = await box.api.startBulk(request)
      await expect.poll(() => box.api.getBulk(id), { timeout: 20_000 }).toHaveProperty("finishedAt")
      return box.api.getBulk(id)
    }
    return { ...box, bulk, payments: () => steps.calls.filter((call) => call === "pay").length }
  }

  test("is announced once, and each descendant says who holds it and through which run", async () => {
    const box = await family()
    const { api } = box
    expect(await api.getFamily("top")).toEqual({ descendants: 2, queueItems: 1 })
    const { actor } = (await api.quarantine("top", "Fraud?")).quarantine!.causes[0]!
    const held = { cause: "ancestor", through: "top", actor, message: "Fraud?" }
    expect(await api.getRun("leaf")).toMatchObject({
      quarantine: { causes: [held] },
      commands: { resume: { available: false }, interrupt: { available: true } }
    })
    expect((await api.listRuns({ cause: "ancestor" })).items).toMatchObject([{ held }, { held }])
    expect((await api.getOverview()).attention[0]).toMatchObject({ count: 3, runs: [{ id: "top" }] })
    expect(await api.previewResume("leaf")).toMatchObject({ outcome: "refused", heldThrough: "top", calls: [] })
    await expect(api.resume("leaf")).rejects.toMatchObject({ status: 409, code: "held_by_ancestor" })
    expect(await notices(box)).toEqual(["run.quarantined"])
  })

  test("is in the preview of a resume, which no longer holds once a descendant would do more", async () => {
    const { api, reaches, payments } = await family()
    for (const id of ["top", "leaf"]) await api.quarantine(id, "Fraud?")
    const before = await api.previewResume("top")
    for (const id of ["middle", "leaf"]) await api.signal(id, "go", null)
    await expect(api.resume("top", undefined, before.state)).rejects.toMatchObject({ code: "run_moved" })
    expect(await api.previewResume("leaf")).toMatchObject({ outcome: "quarantined", cause: "ancestor", calls: [] })

    const preview = await api.previewResume("top")
    expect(preview).toMatchObject({ outcome: "waits", family: { freed: 1, staysHeld: 1, queueItems: 1 } })
    expect(preview.calls).toContainEqual({ action: "pay", tier: "irreversible", will: 1, may: 0 })
    await api.resume("top", undefined, preview.state)
    await reaches("middle", "completed")
    expect([payments(), (await api.getRun("leaf")).status]).toEqual([1, "quarantined"])
  })

  test("is not in the preview of a resume that lifts only the hold from a restore", async () => {
    const { api, database } = await family()
    await api.quarantine("top", "Fraud?")
    const { no: runNo } = await database.run.findUniqueOrThrow({ where: { id: "top" } })
    await database.quarantine.create({ data: { runNo, cause: "restored", detail: `{"message":""}`, at: 0 } })
    expect((await api.previewResume("top")).family).toBeUndefined()
    await api.resume("top")
    expect((await api.getRun("leaf")).status).toBe("quarantined")
  })

  test.each([
    ["the top run is held", ["top"], ids],
    ["the top run is held, and is named last", ["top"], ids.toReversed()],
    ["two are held", ["top", "middle"], ids],
    ["each is held", ids, ids.toReversed()]
  ])("is resumed whole in bulk, as previewed, when %s", async (_, held, selected) => {
    const { api, bulk, reaches, payments } = await family()
    expect(await bulk({ action: "quarantine", reason: "Fraud?", ids: held })).toMatchObject({ done: held.length })
    for (const id of ["middle", "leaf"]) await api.signal(id, "go", null)
    const { items, calls } = await api.previewBulkResume({ ids: selected })
    expect(calls).toContainEqual({ action: "pay", tier: "irreversible", will: 2, may: 0 })
    const states = items.map(({ id, state }) => ({ id, state }))
    expect(await bulk({ action: "resume", ids: selected, states })).toMatchObject({ done: 3, refused: 0 })
    for (const id of ["middle", "leaf"]) await reaches(id, "completed")
    expect(payments()).toBe(2)
  })

  test("is not freed by a bulk resume that leaves out the run which holds it", async () => {
    const { api, bulk } = await family()
    await api.quarantine("top", "Fraud?")
    const { id } = await bulk({ action: "resume", filter: { cause: "ancestor" } })
    expect((await api.listBulkResults(id)).items).toMatchObject([
      { code: "held_by_ancestor" },
      { code: "held_by_ancestor" }
    ])
  })
})

test("a rollback that a restart lost needs a person, everywhere, until one records what was done", async () => {
  const steps = makeSteps()
  const book = steps.step(
    "book",
    {},
    Flow.withRollback(Effect.void, () => Effect.void)
  )
  const hook = await httpReceiver()
  const options = { flows: steps.layer(flowOf(() => Node.andThen(book(), wait))), env: webhookTo(hook.url) }
  const first = await serve(options)
  const { id } = await first.run("flow", {}, "suspended")
  await first.stop()
  const { api, reaches } = await serve({ ...options, directory: first.directory })
  const owing = async () => (await api.getOverview()).attention.find(({ kind }) => kind === "rollback")
  await expect(api.resolveRollbacks(id, "Too soon")).rejects.toMatchObject({ status: 409, code: "no_rollback_owed" })
  await api.interrupt(id)

  expect(await reaches(id, "cancelled")).toMatchObject({
    missedRollbacks: { steps: [{ action: "book", why: "lost" }] }
  })
  expect(await owing()).toMatchObject({ count: 1, runs: [{ id, owedRollbacks: 1 }], filter: { rollbackOwed: true } })
  const [sent] = await hook.atLeast(1)
  expect(JSON.parse(sent.body)).toMatchObject({ type: "run.rollback_owed", data: { run: { id }, owedRollbacks: 1 } })

  await expect(api.resolveRollbacks(id, " ")).rejects.toMatchObject({ status: 422, code: "note_required" })
  const resolved = await api.resolveRollbacks(id, "Rang the hotel")
  expect([resolved.owedRollbacks, resolved.missedRollbacks!.resolved!.note]).toEqual([undefined, "Rang the hotel"])
  await expect(api.resolveRollbacks(id, "Again")).rejects.toMatchObject({ code: "no_rollback_owed" })
  expect(await owing()).toMatchObject({ count: 0 })
  expect((await api.listAudit({ action: "resolve_rollbacks" })).items).toMatchObject([
    { runId: id, reason: "Rang the hotel" }
  ])
})
