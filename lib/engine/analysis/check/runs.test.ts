import { expect, it } from "vitest"
import { Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { Reader } from "../../../store/Reader.ts"
import { bootLoop } from "../../runtime/loops/test-support/bootLoop.ts"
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

it.skipIf(onPostgres)("a check tries the finished and the open items of a loop that is under way", async () => {
  const payEach = (list, inputOf) => (step) => {
    const pay = step("pay", irreversible)
    const item = (id) => Node.andThen(WaitFor.action.call({ name: id }), pay(inputOf(id)))
    return () => Node.forEach(list, item, { concurrency: 1 })
  }
  const ids = ["a", "b", "c"]
  const world = await makeWorld()
  const serving = await bootLoop(
    world,
    payEach(ids, (id) => id)
  )
  await serving.begin()
  await serving.signal("a")
  const payment = serving.hold("pay b")
  await serving.signal("b")
  await payment.entered

  const { no } = await world.runRow("run")
  const check = async (code) => {
    const checking = await bootLoop(await makeWorld(), code)
    return (await checking.run(checking.control.checkRun(new Reader(world.client), no)))?.message
  }
  expect(await check(payEach(ids, (id) => id))).toBeUndefined()
  expect(await check(payEach(ids, (id) => [id]))).toContain("another input")
  expect(await check(payEach(["c"], (id) => id))).toContain("has begun on a list of 3")
  payment.release()
})
