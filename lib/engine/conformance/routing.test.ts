import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { HumanTask } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const ask = (more) => HumanTask.action.call({ name: "q", kind: "confirm", prompt: "Well?", ...more })

describe("a question's routing", () => {
  it("is recorded with it, planned context included, and follows a change of the code", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const look = steps.step("look")
    const routed = (assignees) =>
      flowOf(() => Node.bindPlanned(look(), (seen) => ask({ assignees, context: { seen }, excludeStarter: true })))
    const first = await world.start(steps.layer(routed(["finance"])))
    const id = await first.run(routed([]).start({}))
    await first.rests(id)
    await first.stop()

    const second = await world.start(steps.layer(routed(["legal"])))
    await second.run(second.control.resume(id, operator))
    expect((await second.rests(id)).status).toBe("suspended")
    const [{ detail }] = await world.waits(id)
    expect(detail.question).toMatchObject({ assignees: ["legal"], context: { seen: "look" }, excludeStarter: true })
  })

  it.each([
    [{ assignees: [] }, /empty/],
    [{ assignees: ["finance", " "] }, /Assignee 2 is blank/],
    [{ assignees: Array.from({ length: 101 }, String) }, /more than 100/],
    [{ context: "x".repeat(300_000) }, /context is out of bounds/]
  ])("is refused before anyone is asked if it is not usable (%#)", async (more, message) => {
    const flow = flowOf(() => ask(more))
    const engine = await (await makeWorld()).start(makeSteps().layer(flow))
    expect(await engine.run(Effect.flip(flow.execute({})))).toMatchObject({
      code: "request_invalid",
      message: expect.stringMatching(message)
    })
  })
})
