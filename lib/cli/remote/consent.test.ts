import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { layerFlows } from "../../api/test-support/flows.ts"
import { Action, Flow, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { resumeRun } from "./resume.ts"
import { retryRun } from "./retry.ts"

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
