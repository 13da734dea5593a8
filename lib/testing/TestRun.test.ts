import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { flowOf, makeSteps } from "../engine/test-support/steps.ts"
import { Flow, HumanTask, Sleep, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { RunNotFinished } from "./index.ts"
import { open } from "./test-support/open.ts"

const confirm = (name: string, more = {}) =>
  HumanTask.action.call({ name, kind: "confirm", prompt: `${name}?`, ...more })

it("refuses an answer as the API does, and spends no attempt on it", async () => {
  const flow = flowOf(() => confirm("Ship", { maxAttempts: 1, assignees: ["release"], timeoutMs: 1_000 }))
  const run = await (await open(makeSteps().layer(flow))).start(flow, {})
  const question = await run.question()
  expect(question).toMatchObject({
    prompt: "Ship?",
    assignees: ["release"],
    deadline: new Date("2030-01-01T00:00:01Z")
  })

  const message = HumanTask.validate("yes", question)
  await expect(run.answer("yes")).rejects.toMatchObject({ code: "invalid_answer", message })
  await expect(run.answer(undefined as never)).rejects.toMatchObject({ code: "invalid_answer" })
  await run.answer(false)
  expect(await run.result()).toBe(false)
  await expect(question.answer(true)).rejects.toMatchObject({ code: "task_closed" })
  await expect(run.answer(true)).rejects.toThrow("The run has no open question. It is completed.")
  await expect(run.error()).rejects.toThrow("The run did not fail. Its result is false.")
})

it("finds the questions of children at any depth, and makes a test say which it means", async () => {
  const shape = { payload: { name: Schema.String }, success: Schema.Any, error: Schema.Any }
  const leaf = Flow.make("leaf", { ...shape, body: ({ name }) => confirm(name) })
  const middle = Flow.make("middle", { ...shape, body: (payload) => leaf.child(payload) })
  const flow = flowOf(() => Node.all({ a: middle.child({ name: "A" }), b: leaf.child({ name: "B" }), c: confirm("B") }))
  const engine = await open(makeSteps().layer(flow))
  const run = await engine.start(flow, {})
  expect(await engine.runs(leaf)).toHaveLength(2)

  await expect(run.answer(true)).rejects.toThrow("The run has 3 open questions. Name one")
  await expect(run.answer(true, { name: "B" })).rejects.toThrow('2 open questions named "B"')
  await expect(run.question("C")).rejects.toThrow(/no open question named "C".*"leaf" waits for an answer to "A"/s)
  await engine.restart()
  await run.answer(true, { name: "A" })
  for (const question of await run.questions()) await question.answer(question.runId === run.id)
  expect(await run.result()).toEqual({ a: true, b: false, c: true })
})

it("says at once what a run without a result waits for", async () => {
  const { step, layer } = makeSteps()
  const slow = step("slow", {}, Effect.sleep("1 minute"))
  const flow = flowOf(() =>
    Node.all({
      q: confirm("Ship"),
      s: WaitFor.action.call({ name: "go" }),
      t: Sleep.action.call({ millis: 3_600_000 }),
      slow: slow()
    })
  )
  const engine = await open(layer(flow))
  const run = await engine.start(flow, {})
  await expect(run.result()).rejects.toThrow('"flow" has a step that sleeps')

  await engine.skip("1 minute")
  const error = await run.result().catch((thrown: unknown) => thrown)
  expect(error).toBeInstanceOf(RunNotFinished)
  expect((error as Error).message.split("\n").toSorted()).toEqual([
    '  - "flow" waits for a timer, due at 2030-01-01T01:00:00.000Z',
    '  - "flow" waits for an answer to "Ship"',
    '  - "flow" waits for the signal "go"',
    "The run has not ended."
  ])
  await run.cancel()
  expect(await run.status()).toBe("cancelled")
  await expect(run.result()).rejects.toThrow("The run was cancelled.")
})

it("keeps a signal that comes early, and refuses a second", async () => {
  const flow = flowOf(() => Node.andThen(confirm("Ship"), WaitFor.action.call({ name: "go" })))
  const run = await (await open(makeSteps().layer(flow))).start(flow, {}, { id: "mine" })
  await run.signal("go", { by: "ci" })
  await expect(run.signal("go")).rejects.toMatchObject({ code: "already_signalled" })
  await run.answer(true)
  expect([run.id, await run.result()]).toEqual(["mine", { by: "ci" }])
})

it("names the rollbacks that a restart lost, once they were due", async () => {
  const steps = makeSteps()
  const book = steps.step(
    "book",
    {},
    Flow.withRollback(Effect.void, () => Effect.void)
  )
  const flow = flowOf(() => Node.andThen(book(), confirm("Go")))
  const engine = await open(steps.layer(flow))
  const before = await engine.start(flow, {})
  await engine.restart()
  const after = await engine.start(flow, {})
  expect(await before.missedRollbacks()).toEqual([])
  for (const run of [before, after]) await run.cancel()
  expect([await before.missedRollbacks(), await after.missedRollbacks()]).toEqual([["book"], []])
})
