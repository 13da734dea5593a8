import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Flow, HumanTask, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { createTestEngine } from "./index.ts"

const Review = Flow.make("review", {
  payload: {},
  success: Schema.Unknown,
  error: Schema.Unknown,
  body: () =>
    Node.forEach(["a", "b"], (name) =>
      Node.steps()
        .step("ok", () => HumanTask.action.call({ kind: "confirm", name: "Ship", prompt: Node.text`Ship ${name}?` }))
        .step("sent", () => WaitFor.action.call({ name }))
        .return(({ ok }) => ok)
    )
})

test("questions and signals inside a loop's items are found, each with its item", async () => {
  await using engine = await createTestEngine(Interpreter.layer(Review))
  const run = await engine.start(Review, {})
  expect(await run.questions()).toMatchObject([
    { item: 0, prompt: "Ship a?" },
    { item: 1, prompt: "Ship b?" }
  ])
  await run.answer(false, { item: 1 })
  await expect(run.answer(true, { item: 1 })).rejects.toThrow("no open question in item 1")
  await run.answer(true)
  expect(await run.waits()).toContainEqual({ reason: "event", name: "b", item: 1 })
  await run.signal("a")
  await run.signal("b")
  expect(await run.result()).toEqual([true, false])
})
