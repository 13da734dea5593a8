import * as Redacted from "effect/Redacted"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../flow/index.ts"
import { serve } from "./test-support/serve.ts"

/** As `fetch` fails where a name has several addresses. */
const refused = () => {
  const each = (_, port) =>
    Object.assign(new Error(`connect ECONNREFUSED ::1:${port}`), { token: Redacted.make("hunter2") })
  return new TypeError("fetch failed", { cause: new AggregateError(Array.from({ length: 50 }, each)) })
}

const startWith = async (options) => {
  const Call = Action.make("call", { payload: {}, ...options })
  const Sync = Flow.make("sync", { payload: {}, body: () => Call.call({}) })
  const flows = Interpreter.layerAll({ flows: [Sync], actions: [Call.implement(() => Promise.reject(refused()))] })
  const { api } = await serve({ flows })
  return { api, run: await api.flow(Sync).start({}) }
}

test("a run that fails with what a step threw shows each error behind it, bounded and masked", async () => {
  const { run } = await startWith({ retryPolicy: { initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 1 } })
  await expect(run.result()).rejects.toBeInstanceOf(Action.StepFailed)
  const { error, errorChain } = await run.get()
  expect(errorChain.slice(1, 5)).toEqual([
    { name: "TypeError", message: "fetch failed" },
    { name: "AggregateError" },
    { name: "Error", message: "connect ECONNREFUSED ::1:0" },
    { name: "Error", message: "connect ECONNREFUSED ::1:1" }
  ])
  expect(error.message).toContain("fetch failed (AggregateError: connect ECONNREFUSED ::1:0; ")
  expect(error.cause.cause.errors).toHaveLength(20)
  expect(JSON.stringify(error)).not.toContain("hunter2")
})

test("whoever must decide on an unknown outcome sees what the step threw", async () => {
  const { api, run } = await startWith({ tier: "irreversible" })
  for await (const { status } of run.watch()) if (status === "quarantined") break
  const [step] = (await run.get()).unknownSteps
  expect(step.error.message).toContain("ECONNREFUSED")
  const { steps } = await api.getNode(run.id, { node: step.node })
  expect(steps[0].attempts).toMatchObject([{ state: "unknown", error: { code: "threw" } }])
})
