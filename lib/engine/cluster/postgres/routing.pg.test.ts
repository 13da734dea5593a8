import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import { describe, expect, it } from "vitest"
import { Flow, Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf, makeSteps } from "../../test-support/steps.ts"
import { operator } from "../../test-support/world.ts"
import { notifiedWorld } from "./test-support/fleet.ts"

const wait = (name: string) => WaitFor.action.call({ name })
const inOrder = (...nodes) => nodes.reduce((first, next) => Node.andThen(first, next))
const parkedFor = (world, worker, reason: string) =>
  worker.until(async () => (await world.runRow("run")).waitReason === reason)

describe("a mixed fleet", () => {
  it("drives a run only where its flow is, whichever worker wakes it", async () => {
    const world = await notifiedWorld()
    const having = await boot(world, (step) =>
      (
        (pay) => () =>
          inOrder(wait("go"), pay())
      )(step("pay"))
    )
    const lacking = await world.start(Interpreter.layer(flowOf(() => Node.succeed(1), "other")))
    await having.begin()
    const { epoch } = await having.reaches("run", "suspended")
    await lacking.run(lacking.control.signal("run", "go", null, operator))
    expect(await lacking.reaches("run", "completed")).toMatchObject({ epoch: epoch + 1 })
    expect(having.steps.calls).toEqual(["pay"])
  })

  it.each(["child", "to"] as const)(
    "gives a flow that a plan reaches by %s to the worker that names it, and waits for one",
    async (way) => {
      const world = await notifiedWorld()
      const steps = makeSteps()
      const inner = flowOf(steps.step("render"), "inner")
      const outer = await boot(world, () => () => inner[way]({}))
      await outer.begin("early")
      await outer.until(() => world.client.run.count({ where: { waitReason: "not_registered" } }))
      await world.start(steps.layer(inner))
      await outer.reaches("early", "completed")
      expect(await outer.result()).toEqual(Exit.succeed("render"))
    }
  )

  it("finds a child's flow through its parent's plan on a worker that never met it", async () => {
    const world = await notifiedWorld()
    const code = (step) => {
      const last = step("last")
      return () => flowOf(() => inOrder(wait("go"), last()), "inner").child({})
    }
    const first = await boot(world, code)
    await first.begin()
    const child = await first.until(() => world.client.run.findFirst({ where: { flow: "inner", status: "suspended" } }))
    await first.reaches("run", "suspended")
    await first.stop()
    const lacking = await world.start(Interpreter.layer(flowOf(() => Node.succeed(1), "other")))
    const second = await boot(world, code)
    await lacking.run(lacking.control.signal(child.id, "go", null, operator))
    expect(await second.result()).toEqual(Exit.succeed("last"))
  })

  it("parks a run whose flow no worker has, and goes on when one comes", async () => {
    const world = await notifiedWorld()
    const code = () => () => wait("go")
    const first = await boot(world, code)
    await first.begin()
    await first.reaches("run", "suspended")
    await first.stop()
    const [one] = [await world.start(Layer.empty), await world.start(Layer.empty)]
    await one.run(one.control.signal("run", "go", "here", operator))
    await parkedFor(world, one, "not_registered")
    expect(await (await boot(world, code)).result()).toEqual(Exit.succeed("here"))
  })
})

describe("a rolling deploy", () => {
  const version = (middle: string) => (step) => {
    const [first, second, last] = ["first", middle, "last"].map((name) => step(name, { tier: "irreversible" }))
    return () => inOrder(first(), wait("one"), second(), wait("two"), last())
  }

  /** A worker that has just met another may offer the run that it wakes. One that `standsBy` cannot take it. */
  const bootAside = async (world, code) => {
    let last = Promise.resolve()
    const standsBy = (task) => {
      const mine = last.then(task)
      last = mine.catch(() => undefined)
      return mine
    }
    const intercept = (commit) => (batch) => standsBy(() => commit(batch))
    return { ...(await boot(world, code, { intercept })), standsBy }
  }

  /** Old code has parked the run just before the step in which the two differ. */
  const deploying = async () => {
    const world = await notifiedWorld()
    const old = await bootAside(world, version("old"))
    await old.begin()
    await old.reaches("run", "suspended")
    await world.advance("1 minute")
    const fresh = await bootAside(world, version("new"))
    return { world, old, fresh }
  }
  const signalAndRest = async (world, worker, name: string) => {
    await worker.signal(name)
    await worker.until(async () => (await world.waits("run")).some((open) => open.name === "WaitFor/two"))
    await worker.reaches("run", "suspended")
  }

  it("has old code pass a run to the new code that advanced it", async () => {
    const { world, old, fresh } = await deploying()
    await old.standsBy(() => signalAndRest(world, fresh, "one"))
    await old.signal("two")
    await old.reaches("run", "completed", "quarantined")
    expect([old.steps.calls, fresh.steps.calls]).toEqual([["first"], ["new", "last"]])
  })

  it("has new code pass a run to the old code that still fits it", async () => {
    const { world, old, fresh } = await deploying()
    await fresh.standsBy(() => signalAndRest(world, old, "one"))
    await fresh.signal("two")
    await fresh.reaches("run", "completed", "quarantined")
    expect([old.steps.calls, fresh.steps.calls]).toEqual([["first", "old", "last"], []])
  })

  it("quarantines a run once every worker has newer code that does not fit", async () => {
    const { world, old, fresh } = await deploying()
    await fresh.standsBy(() => signalAndRest(world, old, "one"))
    await old.stop()
    await boot(world, version("new"))
    await fresh.signal("two")
    await fresh.reaches("run", "quarantined")
    expect(await world.quarantines("run")).toMatchObject([{ cause: "plan_changed" }])
  })

  it("has old code wait for new code that advanced the run and died before it could say so", async () => {
    const world = await notifiedWorld()
    const plan = (middle: string) => (step) => {
      const [second, last] = [step(middle, { tier: "irreversible" }), step("last")]
      return () => inOrder(wait("one"), second(), last())
    }
    const old = await bootAside(world, plan("old"))
    await old.begin()
    await old.reaches("run", "suspended")
    await world.advance("1 minute")
    const fresh = await boot(world, plan("new"))
    const gate = fresh.steps.hold("last")
    await old.standsBy(() => Promise.all([fresh.signal("one"), gate.entered]))
    await fresh.crash()
    // Any worker's start takes back what the dead have left.
    await world.start(Layer.empty)
    await parkedFor(world, old, "no_worker")
    const next = await boot(world, plan("new"))
    expect(await next.result()).toEqual(Exit.succeed("last"))
    expect([old.steps.calls, next.steps.calls]).toEqual([[], ["last"]])
  })
})

it("wakes and cancels go to the worker that holds a parked run's rollbacks", async () => {
  const world = await notifiedWorld()
  const undone = []
  const code = (name: string) => (step) => {
    const book = step(
      "book",
      {},
      Flow.withRollback(Effect.succeed("booked"), () => Effect.sync(() => undone.push(name)))
    )
    return () => inOrder(book(), wait("one"), wait("two"))
  }
  const [holder, other] = [await boot(world, code("holder")), await boot(world, code("other"))]
  await holder.begin()
  await holder.reaches("run", "suspended")
  await other.signal("one")
  await other.until(async () => (await world.waits("run")).some(({ name }) => name === "WaitFor/two"))
  await other.reaches("run", "suspended")
  await other.run(other.control.cancel("run", operator))
  await other.reaches("run", "cancelled")
  expect([undone, (await world.history("run")).lostCleanups]).toEqual([["holder"], []])
})
