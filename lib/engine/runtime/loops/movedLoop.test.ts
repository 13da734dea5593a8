import { expect, it } from "vitest"
import { Node } from "../../../plan/index.ts"
import { makeWorld } from "../../test-support/world.ts"
import { bootLoop, type Code, irreversible } from "./test-support/bootLoop.ts"

it("holds a run whose loop has moved, though the new plan would end at once", async () => {
  const world = await makeWorld()
  const code =
    (isMoved: boolean): Code =>
    (step) => {
      const pay = step("pay", { ...irreversible, idempotencyKey: ({ input }) => String(input) })
      const item = (n: unknown) => (isMoved ? Node.fail("no") : pay(n))
      const loop = () => Node.forEach([1], (n): Node.Any => item(n), { onError: "collect" })
      return () => (isMoved ? Node.map(loop(), (results) => results) : loop())
    }
  const first = await bootLoop(world, code(false))
  const paying = first.hold("pay 1")
  await first.begin()
  await paying.entered
  await first.crash()
  const second = await bootLoop(world, (step) => code(true)(step))
  expect(await second.reaches("run", "quarantined", "completed")).toMatchObject({ status: "quarantined" })
  expect((await world.quarantines("run"))[0].message).toContain("A loop has begun")
})
