import { expect, it, onTestFinished, vi } from "vitest"
import { Node } from "../../../plan/index.ts"
import { launch, pay, step } from "../../conformance/test-support/stage.ts"
import { approve } from "./test-support/desk.ts"

const width = 150
const each = (make) => Node.all(Object.fromEntries(Array.from({ length: width }, (_, at) => [at, make(at)])))

it.each([
  ["that share a name", each((at) => approve({ prompt: `Pay ${at}?` }))],
  [
    "beside as many payments",
    Node.all({
      questions: each((at) => approve({ name: `Approve ${at}` })),
      payments: Node.andThen(
        step("first"),
        each((at) => pay(`card ${at}`))
      )
    })
  ]
])("open questions %s are not read again for each step", async (_, plan) => {
  const parse = vi.spyOn(JSON, "parse")
  onTestFinished(() => parse.mockRestore())
  const run = await launch(plan)
  expect(await run.rests()).toMatchObject({ status: "suspended" })
  expect(parse.mock.calls.length).toBeLessThan(50 * width)
})
