import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { layerFlows } from "../../api/test-support/flows.ts"
import { Action, Flow, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { connect } from "./connect.ts"
import { needsOf } from "./needs.ts"
import { resumeRun } from "./resume.ts"
import { retryRun } from "./retry.ts"
import { showRun } from "./showRun.ts"
import { watchRun } from "./watch.ts"

const Note = Action.make("Note", { payload: { text: Schema.String }, tier: "irreversible" })
const Charge = Action.make("Charge", { payload: {}, tier: "irreversible" })
const Order = Flow.make("Order", {
  payload: {},
  error: Schema.Unknown,
  body: () => WaitFor.action.call({ name: "go" }).pipe(Node.andThen(Charge.call({})))
})

test("no step that cannot be undone runs without its own consent", async () => {
  let charges = 0
  const charge = Charge.toLayer(() => Effect.asVoid(Effect.sync(() => charges++)))
  const { command, api, run, reaches, until } = await serveCommands({
    flows: Layer.mergeAll(layerFlows, charge, Interpreter.layer(Order))
  })
  const { id } = await run("Order", {}, "suspended")
  await api.quarantine(id, "Wait")
  const stale = JSON.parse((await command(resumeRun, { id, dryRun: true, json: true })).stdout).state
  await api.signal(id, "go", null)

  const refusals = async (act, input) => {
    const codeOf = async (more, shell) => (await command(act, { ...input, ...more }, shell)).code
    return [
      await codeOf({}, { piped: "y\ny\n" }),
      await codeOf({ yes: true }),
      await codeOf({ consent: ["Charge"] }),
      await codeOf({ yes: true, consent: ["Other"] }),
      await codeOf({}, { typed: "n\ny\n" }),
      await codeOf({}, { typed: "y\n" }),
      await codeOf({ yes: true, consent: ["Charge"], state: stale }),
      await codeOf({ yes: true, consent: ["Charge"], dryRun: true })
    ]
  }
  expect(await refusals(resumeRun, { id })).toEqual([8, 8, 8, 8, 8, 8, 1, 0])
  expect([(await api.getRun(id)).status, charges]).toEqual(["quarantined", 0])
  const resumed = await command(resumeRun, { id }, { typed: "y\nyes\n" })
  expect(resumed).toMatchObject({ code: 0, stderr: expect.stringMatching(/Charge +1 +0 +cannot be undone/) })
  await reaches(id, "completed")

  expect(await refusals(retryRun, { id, from: "Charge" })).toEqual([8, 8, 8, 8, 8, 8, 1, 0])
  expect([(await api.getRun(id)).retriedAs, charges]).toEqual([undefined, 1])
  const retried = await command(retryRun, { id, from: "Charge", yes: true, consent: ["Charge"] })
  await reaches(retried.stdout.trim(), "completed")
  expect(charges).toBe(2)

  const failed = await run("Fail", { typed: true }, "failed")
  expect((await command(retryRun, { id: failed.id, yes: true })).code).toBe(0)
  const backingOff = await run("Retry", {}, "suspended")
  expect((await command(retryRun, { id: backingOff.id, yes: true })).code).toBe(0)
  await until(
    () => api.getRun(backingOff.id),
    ({ retrying }) => retrying[0]?.attempt === 2
  )
})

test("a run that moves while its preview is on screen is left alone", async () => {
  const { command, api, run } = await serveCommands()
  const { id } = await run("Wait", {}, "suspended")
  await api.quarantine(id, "Wait")
  const moving = (session, input) => {
    const previewResume = async () => {
      const preview = await api.previewResume(id)
      await api.signal(id, "go", 1)
      return preview
    }
    return resumeRun({ ...session, client: { ...session.client, previewResume } }, input)
  }
  const { code, stdout } = await command(moving, { id, yes: true, json: true })
  expect([code, JSON.parse(stdout).code, (await api.getRun(id)).status]).toEqual([1, "run_moved", "quarantined"])
})

test("a run that only a decision or an adoption can free says so, with the page for it", async () => {
  const ordering = (before) => {
    const body = () => Node.andThen(Note.call({ text: before }), WaitFor.action.call({ name: "go" }))
    const Noted = Flow.make("Noted", { payload: {}, success: Schema.Json, error: Schema.Unknown, body })
    return Layer.mergeAll(
      layerFlows,
      Note.toLayer(() => Effect.void),
      Interpreter.layer(Noted)
    )
  }
  const first = await serveCommands({ flows: ordering("old") })
  await first.run("Noted", {}, "suspended", { id: "changed" })
  await first.api.startRun({ flow: "Payment", payload: {}, id: "cut/off" })
  await expect.poll(async () => (await first.api.getGraph("cut/off")).nodes[0].state).toBe("running")
  await first.stop()
  const { command, api, reaches } = await serveCommands({ directory: first.directory, flows: ordering("new") })
  await api.signal("changed", "go", null)

  const cases = [
    ["cut/off", /"Say what happened".*: http:\/\/127.0.0.1:3000\/runs\/cut%2Foff\n/, 1],
    ["changed", /adopt the new plan.*: http:\/\/127.0.0.1:3000\/runs\/changed\/adopt\n/, 5]
  ]
  for (const [id, words, resumed] of cases) {
    await reaches(id, "quarantined")
    const saying = expect.stringMatching(words)
    expect(await command(showRun, { id })).toMatchObject({ code: 0, stdout: saying })
    expect(await command(watchRun, { id })).toMatchObject({ code: 5, stderr: saying })
    expect(await command(retryRun, { id })).toMatchObject({ code: 1, stderr: saying })
    expect(await command(resumeRun, { id, dryRun: true })).toMatchObject({ code: 0, stdout: saying })
    expect(await command(resumeRun, { id, yes: true })).toMatchObject({ code: resumed, stderr: saying })
  }
})

test("an app's own route gets no link, since its console is elsewhere", () => {
  const mounted = connect({ url: "http://127.0.0.1:3000/api/signalbox" }, {})
  expect(needsOf(mounted, "changed", "plan_changed")).toEqual([expect.stringMatching(/in the console\.$/)])
})
