import { expect, it } from "vitest"
import { Interpreter } from "../../../flow/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { Reader } from "../../../store/Reader.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld } from "../../test-support/world.ts"
import { inOrder, irreversible, signal } from "../adopt/test-support/park.ts"

const withChild = (inChild, after) => (step) => {
  const inside = step(inChild, irreversible)
  const child = flowOf(inside, "child")
  const later = after.map((name) => step(name, irreversible)())
  return [flowOf(() => inOrder(child.child({}), signal(), signal("end"), ...later)), Interpreter.layer(child)]
}

it.skipIf(onPostgres)("a check reads a run's children from the database that it checks", async () => {
  const world = await makeWorld()
  const serving = await boot(world, withChild("reserve", ["ship"]))
  await serving.begin()
  await serving.until(async () => (await world.waits("run")).some(({ name }) => name === "WaitFor/go"))
  await serving.rests("run")

  const checking = await boot(await makeWorld(), withChild("reserve", ["ship", "pay"]))
  const { no } = await world.runRow("run")
  expect(await checking.run(checking.control.checkRun(new Reader(world.client), no))).toBeUndefined()
})
