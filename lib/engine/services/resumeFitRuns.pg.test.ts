import { expect, test } from "vitest"
import { WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { notifiedWorld } from "../cluster/postgres/test-support/fleet.ts"
import { boot } from "../test-support/steps.ts"
import { operator } from "../test-support/world.ts"

const release =
  (first: string): Parameters<typeof boot>[1] =>
  (step) => {
    const [begin, ship] = [step(first), step("ship")]
    return () => Node.andThen(begin(), Node.andThen(WaitFor.action.call({ name: "go" }), ship()))
  }

test("workers that fit let each held run go on once, beside a worker that does not", async () => {
  const [world, ids, good] = [await notifiedWorld(), ["a", "b", "c", "d"], release("pay")]
  const first = await boot(world, good)
  for (const id of ids) await first.begin(id).then(() => first.reaches(id, "suspended"))
  await first.stop()
  const bad = await boot(world, release("charge"))
  for (const id of ids) {
    await bad.run(bad.control.signal(id, "go", null, operator))
    await bad.reaches(id, "quarantined")
  }

  const workers = await Promise.all([boot(world, good), boot(world, good)])
  for (const id of ids) await bad.reaches(id, "completed")
  expect([bad, ...workers].flatMap(({ steps }) => steps.calls)).toEqual(ids.map(() => "ship"))
  expect(await world.client.audit.count({ where: { action: "auto_resume" } })).toBe(ids.length)
})
