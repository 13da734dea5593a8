import * as Exit from "effect/Exit"
import { expect, test } from "vitest"
import { WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { eventually, notifiedWorld } from "../../cluster/postgres/test-support/fleet.ts"
import { bootLoop } from "./test-support/bootLoop.ts"

const code = (step) => {
  const work = step("work")
  const after = (name) => Node.andThen(WaitFor.action.call({ name }), work(name))
  return () => Node.all({ busy: work("busy"), own: after("own"), items: Node.forEach(["a", "b"], after) })
}

test("a driver hears of the signals that another worker takes for its round and for its items", async () => {
  const world = await notifiedWorld()
  const driver = await bootLoop(world, code)
  const busy = driver.hold("work busy")
  await driver.begin()
  await driver.until(async () => (await world.waits("run")).length === 3)
  const other = await bootLoop(world, code)
  for (const name of ["b", "own", "a"]) {
    await other.signal(name)
    await eventually(() => driver.calls.includes(`work ${name}`))
  }
  busy.release()
  expect(await driver.result()).toEqual(Exit.succeed({ busy: "busy", own: "own", items: ["a", "b"] }))
})
