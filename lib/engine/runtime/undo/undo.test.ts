import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, Graph, HumanTask, RetryPolicy, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { byHand, inOrder, irreversible, soldOut, undoable, untilSignal } from "./test-support/plans.ts"

const hour = 3_600_000

const failsOnce = () => {
  let tries = 0
  return Effect.suspend(() => (++tries === 1 ? Effect.fail("down") : Effect.succeed("up")))
}

describe("undos run newest first", () => {
  it("when the run fails, which keeps its failure", async () => {
    const engine = await boot(await makeWorld(), (step) => {
      const [a, b, c] = ["a", "b", "c"].map((name) => undoable(step, name))
      return () => inOrder(a(), b(), soldOut, c())
    })
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(engine.steps.calls).toEqual(["a", "b", "undo b", "undo a"])
  })

  it("when it dies, and not when it completes", async () => {
    const world = await makeWorld()
    const dying = await boot(world, (step) => {
      const [a, die] = [undoable(step, "a"), step("die", {}, Effect.die(new Error("boom")))]
      return () => inOrder(a(), die())
    })
    expect(String(await dying.result())).toContain("boom")
    expect(dying.steps.calls).toEqual(["a", "die", "undo a"])

    const completing = await boot(await makeWorld(), (step) => undoable(step, "a"))
    expect(await completing.result()).toEqual(Exit.succeed("a"))
    expect(completing.steps.calls).toEqual(["a"])
  })

  it("when it is cancelled after a restart, with results in their own types", async () => {
    const world = await makeWorld()
    const seen: Array<unknown> = []
    const Now = Action.make("now", { payload: {}, success: Schema.Date })
    const Release = Action.make("release", { payload: { at: Schema.Date, seats: Schema.Number } })
    const code: Parameters<typeof boot>[1] = (step) => {
      const book = step("book", irreversible)
      const body = () =>
        Node.bindPlanned(Now.call({}), (at) =>
          book().pipe(
            Node.map(() => ({ seats: 2 })),
            Node.undo(({ seats }) => Release.call({ at, seats })),
            Node.andThen(untilSignal)
          )
        )
      const release = Release.toLayer((payload) => Effect.sync(() => void seen.push(payload)))
      return [flowOf(body), Now.toLayer(() => Effect.succeed(new Date(5))), release]
    }
    const first = await boot(world, code)
    await first.begin()
    await first.rests("run")
    await first.crash()
    const second = await boot(world, code)
    await second.run(second.control.cancel("run", operator))
    await second.reaches("run", "cancelled")
    expect(seen).toEqual([{ at: new Date(5), seats: 2 }])
  })

  it("when its deadline passes, which does not cut off an undo that sleeps", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const [a, undo] = [step("a"), step("undo a")]
      const body = () =>
        inOrder(
          Node.undo(a(), () => inOrder(Sleep.action.call({ millis: hour }), undo())),
          untilSignal
        )
      return [Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, deadline: hour, body })]
    })
    await engine.begin()
    await engine.rests("run")
    await world.advance(hour)
    await engine.until(async () => (await world.runRow("run")).waitReason === "timer")
    await world.advance(hour)
    expect(await engine.reaches("run", "failed")).toMatchObject({ fault: expect.stringContaining("DeadlineExceeded") })
    expect(engine.steps.calls).toEqual(["a", "undo a"])
  })

  it("by when each node succeeded, and not by where it is written", async () => {
    const engine = await boot(await makeWorld(), (step) => {
      const [slow, quick] = [undoable(step, "slow"), undoable(step, "quick")]
      return () => inOrder(Node.all({ first: inOrder(untilSignal, slow()), second: quick() }), soldOut)
    })
    await engine.begin()
    await engine.rests("run")
    await engine.signal("go")
    await engine.result()
    expect(engine.steps.calls).toEqual(["quick", "slow", "undo slow", "undo quick"])
  })

  it("through earlier rounds and inline flows, reading only the rounds that owe one", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const [a, b] = [undoable(step, "a"), undoable(step, "b")]
      const inline = flowOf(b, "inline")
      const shape = { payload: { n: Schema.Number }, success: Schema.Any, error: Schema.Any }
      const loop = Flow.make("loop", {
        ...shape,
        body: ({ n }): Node.Any =>
          n === 5 ? soldOut : n === 2 ? inOrder(inline.call({}), loop.to({ n: 3 })) : loop.to({ n: n + 1 })
      })
      return () => inOrder(a(), loop.to({ n: 1 }))
    })
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(engine.steps.calls).toEqual(["a", "b", "undo b", "undo a"])
    const openings = await Promise.all([1, 2, 5].map((round) => world.history("run", round)))
    expect(openings.map(({ opening }) => opening.undosIn)).toEqual([0, 0, 2])
  })
})

describe("an undo is owed", () => {
  it("for a step that finishes in the grace period of a cancel", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const [a, undo] = [step("a", irreversible), step("undo a")]
      return () => inOrder(Node.undo(Node.map(a(), String), undo), untilSignal)
    })
    const a = engine.steps.hold("a")
    await engine.begin()
    await a.entered
    const cancelling = engine.run(engine.control.cancel("run", operator))
    await engine.until(async () => (await world.runRow("run")).cancelRequestedAt)
    a.release()
    await cancelling
    await engine.reaches("run", "cancelled")
    expect(engine.steps.calls).toEqual(["a", "undo a"])
  })

  it.each([
    [{ _tag: "happened", result: "R-7" }, ["undo b", "undo a"]],
    [{ _tag: "did_not_happen" }, ["undo a"]]
  ] as const)("or not, as a person decides an unknown outcome: %j", async (decision, undone) => {
    const world = await makeWorld()
    const code: Parameters<typeof boot>[1] = (step) => {
      const [a, b] = [undoable(step, "a"), undoable(step, "b")]
      return () => inOrder(a(), b())
    }
    const first = await boot(world, code)
    const b = first.steps.hold("b")
    await first.begin()
    await b.entered
    await first.crash()
    const second = await boot(world, code)
    await second.reaches("run", "quarantined")
    await second.run(second.control.cancel("run", operator))
    await second.until(async () => (await world.runRow("run")).undoAfter === 0)
    await second.reaches("run", "quarantined")
    const [{ cause, steps }] = await world.quarantines("run")
    expect([cause, second.steps.calls]).toEqual(["outcome_unknown", []])
    await second.run(second.control.decide("run", steps[0].key, decision, operator))
    await second.reaches("run", "cancelled")
    expect(second.steps.calls).toEqual(undone)
  })

  it("in a member that lost a race, beside a sibling that failed, and past a catch", async () => {
    const engine = await boot(await makeWorld(), (step) => {
      const [lost, caught, sibling] = ["lost", "caught", "sibling"].map((name) => undoable(step, name))
      const never = WaitFor.action.call({ name: "never" })
      return () =>
        inOrder(
          Node.race({ loser: inOrder(lost(), never), winner: untilSignal }),
          Node.catch(inOrder(caught(), soldOut), { onFailure: () => Node.succeed(null) }),
          Node.all({ a: inOrder(sibling(), never), b: inOrder(WaitFor.action.call({ name: "fail" }), soldOut) })
        )
    })
    await engine.begin()
    for (const signal of ["go", "fail"]) {
      await engine.rests("run")
      expect(engine.steps.calls.join()).not.toContain("undo")
      await engine.signal(signal)
    }
    await engine.result()
    expect(engine.steps.calls.slice(3)).toEqual(["undo sibling", "undo caught", "undo lost"])
  })

  it("only once a failure that parked the run has really ended it", async () => {
    const engine = await boot(await makeWorld(), (step) => {
      const [a, down] = [undoable(step, "a"), step("down", {}, Effect.fail("down"))]
      return [flowOf(() => inOrder(a(), down())).annotate(Flow.SuspendOnFailure, true)]
    })
    await engine.begin()
    await engine.reaches("run", "suspended")
    expect(engine.steps.calls).toEqual(["a", "down"])
    await engine.run(engine.control.cancel("run", operator))
    await engine.reaches("run", "cancelled")
    expect(engine.steps.calls).toEqual(["a", "down", "undo a"])
  })

  it("for no node that failed, and then the run takes no further round", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const [a, undo] = [step("a", {}, Effect.fail("down")), step("undo a")]
      return () => Node.undo(a(), undo)
    })
    await engine.result()
    expect(await world.runRow("run")).toMatchObject({ status: "failed", round: 0, undoAfter: null })
  })
})

describe("an undo is as durable as any step", () => {
  it("a kill repeats no finished undo, and leaves a keyless one that it cut off unknown", async () => {
    const world = await makeWorld()
    const code: Parameters<typeof boot>[1] = (step) => {
      const [a, b, c] = ["a", "b", "c"].map((name) => undoable(step, name))
      return () => inOrder(a(), b(), c(), soldOut)
    }
    const first = await boot(world, code)
    const undoB = first.steps.hold("undo b")
    await first.begin()
    await undoB.entered
    await first.crash()
    const second = await boot(world, code)
    await second.reaches("run", "quarantined")
    const [{ cause, steps }] = await world.quarantines("run")
    expect([cause, steps[0].action]).toEqual(["outcome_unknown", "undo b"])
    await second.run(second.control.decide("run", steps[0].key, { _tag: "happened", result: null }, operator))
    expect(await second.result()).toEqual(Exit.fail("sold out"))
    expect(second.steps.calls).toEqual(["undo a"])
  })

  it("it backs off, asks a person and runs a child, and a second cancel skips nothing", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const retryPolicy = RetryPolicy.make({ initialMs: hour, factor: 1, maxMs: hour, maxAttempts: 2 })
      const [a, flaky, inChild] = [step("a"), step("flaky", { retryPolicy }, failsOnce()), step("in child")]
      const ask = HumanTask.action.call({ name: "Sure", kind: "confirm", prompt: "Undo?" })
      const child = flowOf(() => inOrder(Sleep.action.call({ millis: hour }), inChild()), "child")
      return () =>
        inOrder(
          Node.undo(a(), () => inOrder(flaky(), ask, child.child({}))),
          untilSignal
        )
    })
    const waitsFor = (reason: string) => engine.until(async () => (await world.runRow("run")).waitReason === reason)
    await engine.begin()
    await waitsFor("event")
    const cancel = () => engine.exit(engine.control.cancel("run", operator))
    await cancel()
    await waitsFor("retry")
    expect(await cancel()).toMatchObject(Exit.fail({ code: "run_undoing" }))
    await world.advance(hour)
    await waitsFor("approval")
    await engine.run(engine.control.answer((await world.waits("run"))[0].id, true, operator))
    await engine.until(() => world.client.run.count({ where: { waitReason: "timer" } }))
    await world.advance(hour)
    await engine.reaches("run", "cancelled")
    expect(engine.steps.calls).toEqual(["a", "flaky", "flaky", "in child"])
  })
})

describe("an undo that fails holds the run", () => {
  const held = async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const [a, b, note] = [undoable(step, "a"), step("b"), step("note", irreversible)]
      const undo = step("undo b", irreversible, failsOnce())
      return () =>
        inOrder(
          a(),
          Node.undo(b(), () => inOrder(note(), undo())),
          soldOut
        )
    })
    await engine.begin()
    const { round } = await engine.reaches("run", "quarantined")
    expect(await world.quarantines("run")).toEqual([
      { cause: "undo_failed", message: 'The undo of "b" has failed. "undo b": down' }
    ])
    engine.steps.calls.length = 0
    return { world, engine, round }
  }

  it("until a resume tries its failed step again", async () => {
    const { engine } = await held()
    await engine.resume()
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(engine.steps.calls).toEqual(["undo b", "undo a"])
  })

  it("or a person says that it was dealt with, which is audited and counts once", async () => {
    const { world, engine, round } = await held()
    const skip = () => engine.exit(engine.control.skipUndo("run", round, byHand))
    const undoA = engine.steps.hold("undo a")
    expect(await skip()).toEqual(Exit.void)
    await undoA.entered
    expect(await skip()).toMatchObject(Exit.fail({ code: "undo_not_held" }))
    undoA.release()
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(engine.steps.calls).toEqual(["undo a"])
    expect(await world.client.audit.findMany({ where: { action: "skip_undo" } })).toMatchObject([byHand])
  })
})

describe("a child", () => {
  it("that is cancelled with its parent runs its undos first, and one that completed keeps its work", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const [a, kept, inner, undo] = [undoable(step, "a"), undoable(step, "kept"), step("inner"), step("undo inner")]
      const slowUndo = () => inOrder(HumanTask.action.call({ name: "Sure", kind: "confirm", prompt: "?" }), undo())
      const grandchild = flowOf(() => inOrder(Node.undo(inner(), slowUndo), untilSignal), "grandchild")
      const [done, child] = [flowOf(kept, "done"), flowOf(() => grandchild.child({}), "child")]
      return () => inOrder(a(), done.child({}), child.child({}))
    })
    await engine.begin()
    await engine.until(() => world.client.run.count({ where: { waitReason: "event" } }))
    await engine.run(engine.control.cancel("run", operator))
    const question = await engine.until(() => world.client.wait.findFirst({ where: { reason: "approval" } }))
    expect(await engine.reaches("run", "suspended")).toMatchObject({ waitReason: "child", undoEndsAs: "cancelled" })
    await engine.run(engine.control.answer(question.id, true, operator))
    await engine.reaches("run", "cancelled")
    expect(engine.steps.calls).toEqual(["a", "kept", "inner", "undo inner", "undo a"])
  })

  it("that fails undoes its work before its parent hears, and a parent can undo one that completed", async () => {
    const engine = await boot(await makeWorld(), (step) => {
      const [a, inner, undo] = [undoable(step, "a"), undoable(step, "inner"), step("undo done")]
      const [done, failing] = [flowOf(step("done"), "done"), flowOf(() => inOrder(inner(), soldOut), "failing")]
      return () => inOrder(a(), Node.undo(done.child({}), undo), failing.child({}))
    })
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(engine.steps.calls.slice(3)).toEqual(["undo inner", "undo done", "undo a"])
  })
})

it("refuses what an undo could not run, when the plan is built", () => {
  const one = Node.succeed(1)
  const next = flowOf(() => one)
  const build = (undo: () => unknown) => () => Graph.build(Node.undo(one, undo as never))
  expect(build(() => Node.undo(one, () => one))).toThrow("an undo is never undone")
  expect(build(() => next.to({}))).toThrow("Call that flow with .child")
  expect(build(() => Flow.park("later"))).toThrow("has a Flow.park")
  expect(build(async () => one)).toThrow("A body cannot be async")
  expect(() =>
    Graph.build(Node.undo(Node.succeed({ paid: true }), ({ paid }) => (paid ? one : one.pipe(Node.map(String)))))
  ).toThrow("Node.branch")
})

it.each([
  ["is started again by a resume", [], "failed", ["refund", "refund"]],
  ["is not started again if it has paid", ["fee"], "quarantined", ["fee", "refund"]]
])("an undo's child that fails %s", async (_, before, status, calls) => {
  const world = await makeWorld()
  const engine = await boot(world, (step) => {
    const [a, refund] = [step("a"), step("refund", irreversible, failsOnce())]
    const paid = before.map((name) => step(name, irreversible)())
    const child = flowOf(() => inOrder(...paid, refund()), "child")
    return () =>
      inOrder(
        Node.undo(a(), () => child.child({})),
        soldOut
      )
  })
  await engine.begin()
  const { epoch } = await engine.reaches("run", "quarantined")
  await engine.resume()
  await engine.until(async () => (await world.runRow("run")).epoch > epoch)
  expect(await engine.reaches("run", "failed", "quarantined")).toMatchObject({ status })
  expect(engine.steps.calls.slice(1)).toEqual(calls)
})

it("lets a race be won while a child that lost it is still undoing", async () => {
  const world = await makeWorld()
  const engine = await boot(world, (step) => {
    const [a, undo] = [step("a", irreversible), step("undo a")]
    const child = flowOf(
      () =>
        inOrder(
          Node.undo(a(), () => inOrder(untilSignal, undo())),
          soldOut
        ),
      "child"
    )
    return () => Node.race({ child: child.child({}), signal: untilSignal })
  })
  await engine.begin()
  const child = await engine.until(() => world.client.run.findFirst({ where: { undoAfter: 0, status: "suspended" } }))
  await engine.signal("go", "won")
  expect(await engine.result()).toEqual(Exit.succeed("won"))
  await engine.run(engine.control.signal(child.id, "go", null, operator))
  await engine.reaches(child.id, "failed")
  expect(engine.steps.calls).toEqual(["a", "undo a"])
})

it("goes on from a race only once the child that lost it has run the undos that need no wait", async () => {
  const world = await makeWorld()
  const engine = await boot(world, (step) => {
    const [a, b, next] = [undoable(step, "a"), undoable(step, "b"), step("next")]
    const child = flowOf(() => inOrder(a(), b(), untilSignal), "child")
    return () => inOrder(Node.race({ child: child.child({}), signal: untilSignal }), next())
  })
  await engine.begin()
  await engine.until(() => world.client.run.findFirst({ where: { flow: "child", status: "suspended" } }))
  await engine.signal("go", "won")
  await engine.result()
  expect(engine.steps.calls).toEqual(["a", "b", "undo b", "undo a", "next"])
})
