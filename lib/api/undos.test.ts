import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as Layer from "effect/Layer"
import { expect, test } from "vitest"
import { inOrder, irreversible, undoable, untilSignal } from "../engine/runtime/undo/test-support/plans.ts"
import { flowOf, makeSteps } from "../engine/test-support/steps.ts"
import { Action, Flow, Interpreter } from "../flow/index.ts"
import { webhookTo } from "../notify/test-support/office.ts"
import { httpReceiver } from "../notify/test-support/receivers.ts"
import { Node } from "../plan/index.ts"
import { serve } from "./test-support/serve.ts"

test("an undo that fails is shown in its own round's graph, and is skipped once by its id", async () => {
  const { step, layer } = makeSteps()
  const [room, train, ship] = [undoable(step, "room"), step("train"), step("ship", {}, Effect.fail("sold out"))]
  const refund = step("refund", irreversible, Effect.fail("bank is down"))
  const later = flowOf(() => inOrder(Node.undo(train(), refund), untilSignal, ship()), "later")
  const trip = flowOf(() => inOrder(room(), later.to({})), "trip")
  const box = await serve({ flows: layer(trip), env: webhookTo((await httpReceiver()).url) })
  const { api } = box
  const undos = async () => (await api.listUndos("trip")).items.map(({ action, state }) => `${action} ${state}`)
  const stateOf = async (action, round) =>
    (await api.loadGraph("trip", { round })).nodes.find((node) => node.action === action)

  await api.startRun({ flow: "trip", payload: {}, id: "trip" })
  await box.reaches("trip", "suspended")
  expect(await undos()).toEqual(["train owed", "room owed"])

  await api.signal("trip", "go", null)
  await box.reaches("trip", "quarantined")
  const run = await api.getRun("trip")
  expect(run).toMatchObject({
    isUndoing: true,
    rounds: 2,
    failure: { round: 1, action: "ship" },
    undoing: { endsAs: "failed", error: "sold out", current: { round: 1, action: "train", state: "failed" } },
    quarantine: { cause: "undo_failed" },
    commands: { interrupt: { available: false }, skipUndo: { available: true } }
  })
  expect((await box.database.delivery.findMany()).map(({ kind }) => kind)).toEqual(["run.quarantined"])
  const failed = await stateOf("refund", 1)
  expect(failed.state).toBe("failed")
  expect(await api.getNode("trip", { node: failed.id })).toMatchObject({
    inUndo: true,
    steps: [{ input: { input: "train" }, attempts: [{ error: "bank is down" }] }]
  })
  await expect(api.interrupt("trip")).rejects.toMatchObject({ status: 409, code: "run_undoing" })

  const { id } = run.undoing.current
  await expect(api.skipUndo("trip", id, " ")).rejects.toMatchObject({ status: 422, code: "note_required" })
  await api.skipUndo("trip", id, "Refunded by phone")
  await expect(api.skipUndo("trip", id, "Again")).rejects.toMatchObject({ status: 409 })
  await box.reaches("trip", "failed")
  expect(await api.getRun("trip")).toMatchObject({ error: "sold out", rounds: 2, failure: { round: 1 } })
  expect(await undos()).toEqual(["train skipped", "room undone"])
  expect([await stateOf("refund", 1), await stateOf("undo room", 0)]).toMatchObject([
    { state: "skipped", interrupted: true },
    { state: "built" }
  ])
  const told = (await api.getHistory("trip", {})).items.filter(({ kind }) => /undo|command|run_f|damaged/.test(kind))
  expect(told.map(({ kind, command, subject }) => [command ?? kind, subject].join(" ").trim())).toEqual([
    "signal go",
    "undoing_started",
    "undo_started train",
    "skip_undo train",
    "undo_started room",
    "run_failed"
  ])
  expect((await api.getTimeline("trip", {})).items.at(-1)).toMatchObject({
    subject: "undo room",
    round: 0,
    inUndo: true
  })
})

test("a secret stays masked in an undo's input, and in the failure that waits for it", async () => {
  const Secret = Schema.Redacted(Schema.String)
  const error = Schema.Struct({ message: Secret })
  const Mint = Action.make("mint", { payload: {}, success: Secret })
  const Revoke = Action.make("revoke", { payload: { token: Secret } })
  const Refuse = Action.make("refuse", { payload: {}, error })
  const revoked = []
  const flow = Flow.make("flow", {
    payload: {},
    error,
    body: () =>
      Node.andThen(
        Node.undo(Mint.call({}), (token) => Node.andThen(Revoke.call({ token }), untilSignal)),
        Refuse.call({})
      )
  })
  const flows = Layer.mergeAll(
    Mint.toLayer(() => Effect.succeed(Redacted.make("hunter2"))),
    Revoke.toLayer(({ token }) => Effect.sync(() => void revoked.push(Redacted.value(token)))),
    Refuse.toLayer(() => Effect.fail({ message: Redacted.make("hunter2") })),
    Interpreter.layer(flow)
  )
  const { api, reaches } = await serve({ flows })
  await api.startRun({ flow: "flow", payload: {}, id: "run" })
  await reaches("run", "suspended")
  const node = (await api.loadGraph("run")).nodes.find(({ action }) => action === "revoke").id
  const shown = async () => [
    await api.getRun("run"),
    await api.getHistory("run", {}),
    await api.getNode("run", { node })
  ]
  expect(JSON.stringify(await shown())).not.toContain("hunter2")
  await api.signal("run", "go", null)
  await reaches("run", "failed")
  expect(JSON.stringify(await shown())).not.toContain("hunter2")
  expect(revoked).toEqual(["hunter2"])
})
