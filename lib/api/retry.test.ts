import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, HumanTask, Interpreter } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { serve } from "./test-support/serve.ts"

const Secret = Schema.Redacted(Schema.String)
const Tokenise = Action.make("Tokenise", { payload: { card: Secret }, success: Secret })
const Charge = Action.make("Charge", { payload: { token: Secret }, error: Schema.String, tier: "irreversible" })
const approval = { name: "approve", kind: "confirm", prompt: "Charge it?", excludeStarter: true }

const Sale = Flow.make("Sale", {
  payload: { card: Secret },
  error: Schema.Unknown,
  body: ({ card }) =>
    Node.bindPlanned(Tokenise.call({ card }), (token) =>
      Node.andThen(HumanTask.action.call(approval), Charge.call({ token }))
    )
})

/** A sale that the admin's token started and `ann` approved, and whose first charge failed. */
const failedSale = async () => {
  const charged = []
  const flows = Layer.mergeAll(
    Tokenise.toLayer(({ card }) => Effect.succeed(Redacted.make(`token-of-${Redacted.value(card)}`))),
    Charge.toLayer(({ token }) => (charged.push(Redacted.value(token)) > 1 ? Effect.void : Effect.fail("declined"))),
    Interpreter.layer(Sale)
  )
  const box = await serve({ flows })
  const { id } = await box.run("Sale", { card: "4242-secret" }, "suspended")
  const ann = box.client(await box.signInByLink())
  await ann.answer((await ann.listTasks()).items[0].id, true)
  const { failure, startedBy } = await box.reaches(id, "failed")
  const nodes = (await box.api.getGraph(id)).nodes.filter(({ kind }) => kind === "ActionCall").map((node) => node.id)
  return { box, api: box.api, ann, id, failure, startedBy, nodes, charged, name: (await ann.me()).name }
}

test("a retry is linked both ways and audited, shows who answered, and keeps its secrets", async () => {
  const { box, api, ann, id, failure, nodes, charged, name } = await failedSale()
  const { node } = failure
  const preview = await api.previewRetry(id, { node })
  expect(preview.steps).toMatchObject([{ effect: "keep" }, { answeredBy: name }, { effect: "repeat", key: "kept" }])
  const { state } = preview
  const consent = preview.repeats.map((repeat) => repeat.id)
  await expect(api.retry(id, { node, state })).rejects.toMatchObject({ status: 422, code: "consent_required" })
  await expect(api.retry(id, { node, state: "old", consent })).rejects.toMatchObject({ status: 409 })
  await expect(api.previewRetry(id, { node: "none" })).rejects.toMatchObject({ status: 404, code: "node_not_found" })
  await expect(api.previewRetry(id, { node, round: 1 })).rejects.toMatchObject({ status: 404 })

  const { id: retryId } = await ann.retry(id, { node, state, consent, reason: "The bank is back" })
  const retry = await box.reaches(retryId, "completed")
  expect(charged).toEqual(["token-of-4242-secret", "token-of-4242-secret"])
  const link = { by: name, from: { round: 0, node, action: "Charge" }, isDeleted: false }
  expect(retry.retryOf).toMatchObject({ ...link, id })
  expect(await api.getRun(id)).toMatchObject({ status: "failed", retriedAs: { ...link, id: retryId } })

  const details = await Promise.all(nodes.map((each) => api.getNode(retryId, { node: each })))
  expect(details.map(({ keptFrom }) => keptFrom)).toEqual([id, id, undefined])
  expect(details[1].answeredBy).toBe(name)
  const [history, timeline, audit] = [
    await api.getHistory(retryId),
    await api.getTimeline(retryId),
    await api.listAudit()
  ]
  expect(history.items.map(({ kind }) => kind)).toEqual(["command", "step_started", "step_succeeded", "run_completed"])
  expect(timeline.items).toMatchObject([{ subject: "Charge" }])
  expect(audit.items.find(({ action }) => action === "retry_from")).toMatchObject({
    actor: name,
    runId: id,
    reason: "The bank is back",
    detail: { retry: retryId, repeats: [{ step: consent[0], action: "Charge", consent: true }] }
  })
  expect((await ann.listTasks({ view: "answered" })).items).toHaveLength(1)
  expect(JSON.stringify([preview, retry, details, history, audit, await api.listRuns()])).not.toContain("4242-secret")
})

test("a question that is asked again still excludes whoever started the first run", async () => {
  const { box, ann, id, startedBy, nodes } = await failedSale()
  const { state, repeats } = await ann.previewRetry(id, { node: nodes[1] })
  const retry = await ann.retry(id, { node: nodes[1], state, consent: [repeats[0].id] })
  expect(await box.reaches(retry.id, "suspended")).toMatchObject({ startedBy })
  expect((await box.api.listTasks({ run: retry.id })).items).toMatchObject([{ mayAnswer: false }])
})
