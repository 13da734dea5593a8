import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { notifiedWorld } from "../../cluster/postgres/test-support/fleet.ts"
import { boot } from "../../test-support/steps.ts"
import { operator } from "../../test-support/world.ts"
import { inOrder, irreversible, signal, wrapped } from "./test-support/park.ts"

const sale =
  ({ cents = 10, around = (node) => node, last = "ship" } = {}) =>
  (step) => {
    const [pay, then] = [step("pay", irreversible), step(last, irreversible)]
    return () => around(inOrder(pay(cents), signal(), then()))
  }

/** Old code has parked the run, and is still up beside the new. */
const deploying = async (edit) => {
  const world = await notifiedWorld()
  const old = await boot(world, sale())
  await old.begin()
  await old.reaches("run", "suspended")
  await world.advance("1 minute")
  return { world, old, fresh: await boot(world, sale(edit)) }
}

describe("while old and new workers run together", () => {
  it.each([
    ["moves its steps", { around: wrapped }, ["ship"]],
    ["pays another amount", { cents: 11 }, ["pay", "ship"]]
  ])("old code does not touch a run that has adopted a plan which %s", async (_, edit, calls) => {
    const { world, old, fresh } = await deploying(edit)
    await old.run(old.control.quarantine("run", { ...operator, reason: "A deploy" }))
    const { state, steps } = await fresh.run(fresh.control.adoptions.preview("run", {}))
    const terms = { state, choices: {}, consent: steps.map(({ id }) => id) }
    expect(await old.run(Effect.flip(old.control.adoptions.adopt("run", terms, operator)))).toMatchObject({
      code: "run_moved"
    })
    await fresh.run(fresh.control.adoptions.adopt("run", terms, operator))
    await old.signal("go")

    // It has no way to follow a plan that only the other has, and must not say that the run would be quarantined.
    expect(await old.run(old.control.previewResume("run"))).toMatchObject({ outcome: "undecided", calls: [] })
    await old.resume()
    await old.reaches("run", "completed", "quarantined")
    expect([old.steps.calls, fresh.steps.calls, await world.quarantines("run")]).toEqual([["pay"], calls, []])
  })

  it("a preview says that the run stays in quarantine only if every worker has tried it", async () => {
    const { world, old, fresh } = await deploying({ around: wrapped })
    await old.stop()
    await boot(world, sale({ around: wrapped }))
    await fresh.signal("go")
    await fresh.reaches("run", "quarantined")
    const preview = () => fresh.run(fresh.control.previewResume("run"))
    expect(await preview()).toMatchObject({ outcome: "quarantined", cause: "plan_changed" })
    // Otherwise the next worker would let it go on at once.
    await fresh.run(fresh.control.quarantine("run", { ...operator, reason: "A deploy" }))
    await world.advance("1 second")
    await boot(world, sale())
    expect(await preview()).toMatchObject({ outcome: "undecided", cause: "plan_changed", unseenFlows: ["flow"] })
    await fresh.resume()
    await fresh.reaches("run", "completed")
  })

  it("one's preview does not let a resume through on the other, if that would do something else", async () => {
    const { old, fresh } = await deploying({ last: "refund" })
    await old.run(old.control.quarantine("run", { ...operator, reason: "A deploy" }))
    await old.signal("go")
    const { state } = await old.run(old.control.previewResume("run"))
    expect(await fresh.run(Effect.flip(fresh.control.resume("run", operator, state)))).toMatchObject({
      code: "run_moved"
    })
  })
})
