import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableQueue, HumanTask } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { operator } from "../../test-support/world.ts"
import { deafWorld, notifiedWorld } from "./test-support/fleet.ts"

const Resize = DurableQueue.make({
  name: "resize",
  payload: { width: Schema.Number },
  idempotencyKey: ({ width }) => `${width}`,
  success: Schema.String
})

describe.each([
  ["by notification alone", notifiedWorld],
  ["by polling alone", deafWorld]
])("%s", (_, makeFleet) => {
  /** One worker is in the middle of a step, with a question open beside it. The other has only the same code. */
  const inFlight = async () => {
    const world = await makeFleet()
    const code = (step) => {
      const [slow, after, last] = [step("slow"), step("after"), step("last")]
      const question = HumanTask.action.call({ name: "q", kind: "confirm", prompt: "Go on?" })
      return () => Node.andThen(Node.all({ slow: slow(), asked: Node.andThen(question, after()) }), last())
    }
    const [driver, other] = [await boot(world, code), await boot(world, code)]
    const gate = driver.steps.hold("slow")
    await driver.begin()
    await gate.entered
    const [question] = await other.until(async () => {
      const waits = await world.waits("run")
      return waits.length > 0 && waits
    })
    return { world, driver, other, gate, question }
  }

  it("an answer on one worker moves a run that another drives, and a caller on the first gets the result", async () => {
    const { driver, other, gate, question } = await inFlight()
    const after = driver.steps.hold("after")
    const result = other.result()
    await other.run(other.control.answer(question.id, true, operator))
    await after.entered
    after.release()
    gate.release()
    expect(await result).toEqual(Exit.succeed("last"))
    expect([driver.steps.calls, other.steps.calls]).toEqual([["slow", "after", "last"], []])
  })

  it("a cancel on one worker interrupts a step on another", async () => {
    const { driver, other } = await inFlight()
    await other.run(other.control.cancel("run", operator))
    await other.reaches("run", "cancelled")
    expect(driver.steps.calls).toEqual(["slow"])
  })

  it("a worker that has a place takes what another has none for", async () => {
    const world = await makeFleet()
    const code = (step) => step("work")
    const busy = await boot(world, code, { maxActiveRuns: 1 })
    const free = await boot(world, code)
    const gate = busy.steps.hold("work")
    await busy.begin("first")
    await Promise.race([gate.entered, busy.reaches("first", "completed")])
    await Promise.all(["second", "third"].map((id) => busy.begin(id)))
    await busy.reaches("third", "completed")
    expect(free.steps.calls.length).toBeGreaterThan(0)
  })

  it("a queue's item is handled on the worker that serves the queue", async () => {
    const world = await makeFleet()
    await world.start(DurableQueue.worker(Resize, ({ width }) => Effect.succeed(`${width}px`)))
    const asker = await boot(world, (step) => step("ask", {}, DurableQueue.process(Resize, { width: 3 })))
    expect(await asker.result()).toEqual(Exit.succeed("3px"))
  })
})

it("a quarantine on one worker lets another's step finish, and starts no more there", async () => {
  const world = await notifiedWorld()
  const code = (step) => {
    const [slow, next] = [step("slow"), step("next", { tier: "irreversible" })]
    return () => Node.andThen(slow(), next())
  }
  const [driver, other] = [await boot(world, code), await boot(world, code)]
  const gate = driver.steps.hold("slow")
  await driver.begin()
  await gate.entered
  await other.run(other.control.quarantine("run", { ...operator, reason: "Check it" }))
  gate.release()
  await other.reaches("run", "quarantined")
  expect(driver.steps.calls).toEqual(["slow"])
  await other.resume()
  await other.reaches("run", "completed")
  expect([...driver.steps.calls, ...other.steps.calls]).toEqual(["slow", "next"])
})

it("one worker reuses a result that another has cached", async () => {
  const world = await notifiedWorld()
  const environment = Action.layerCacheEnvironment({ layers: [], capabilities: {} })
  const code = (step) => [flowOf(step("look-up", { idempotencyKey: "key" })), environment]
  const [first, second] = [await boot(world, code), await boot(world, code)]
  for (const [id, worker] of Object.entries({ first, second })) {
    await worker.begin(id)
    await worker.reaches(id, "completed")
  }
  expect([...first.steps.calls, ...second.steps.calls]).toEqual(["look-up"])
})
