import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { Action, Flow, HumanTask, RetryPolicy, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { Reader } from "../../../store/Reader.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const irreversible = { tier: "irreversible" }
const signal = (name = "go") => WaitFor.action.call({ name })
const ask = (more = {}) => HumanTask.action.call({ name: "review", kind: "confirm", prompt: "Go on?", ...more })
const inOrder = (...nodes) => nodes.reduce((first, next) => Node.andThen(first, next))
const choose = (subject, then, otherwise) =>
  Node.branch(subject, { if: Boolean, then: () => then, else: () => otherwise })

const parked = async (code, world?) => {
  world ??= await makeWorld()
  const engine = await boot(world, code)
  await engine.begin()
  await engine.rests("run")
  return { world, ...driving(engine) }
}

const driving = (engine) => ({
  ...engine,
  hold: () => engine.run(engine.control.quarantine("run", { ...operator, reason: "A look" })),
  preview: () => engine.run(engine.control.previewResume("run")),
  resumeAt: (state) => engine.run(engine.control.resume("run", operator, state))
})

const effectsOf = ({ nodes }) =>
  nodes.map(({ action, effect, mayRunNow }) => `${action}: ${mayRunNow ? "may run" : effect}`)

describe("a resume preview", () => {
  it("follows an answer that was kept in quarantine down the arm that it chooses", async () => {
    const run = await parked((step) => {
      const [look, pay, decline, check, fix] = [
        step("look"),
        step("pay", irreversible),
        step("decline"),
        step("check"),
        step("fix")
      ]
      return () =>
        inOrder(look(), choose(ask(), pay(), decline()), choose(check(), Node.succeed(1), fix()), signal(), look(2))
    })
    expect(effectsOf(await run.preview()).slice(0, 4)).toEqual([
      "look: replay",
      "system/human-task: wait",
      "pay: undecided",
      "decline: undecided"
    ])
    expect(await run.preview()).toMatchObject({ outcome: "parks_again", calls: [] })

    await run.hold()
    await run.run(run.control.answer((await run.world.waits("run"))[0].id, true, operator))
    const preview = await run.preview()
    expect(effectsOf(preview)).toEqual([
      "look: replay",
      "system/human-task: replay",
      "pay: run",
      "check: run",
      "fix: may run",
      "system/wait-for: wait",
      "look: wait"
    ])
    expect(preview.outcome).toBe("waits")
    expect(preview.calls).toContainEqual({ action: "pay", tier: "irreversible", will: 1, may: 0 })
    expect(run.steps.calls).toEqual(["look"])
  })

  it("counts the steps of a child and of the next round, and names a flow whose payload is not known yet", async () => {
    const run = await parked((step) => {
      const [pay, mail, find] = [step("pay", irreversible), step("mail"), step("find")]
      const [child, next] = [flowOf(() => pay(), "child"), flowOf(() => mail(), "next")]
      const later = Flow.make("later", {
        payload: { found: Schema.Any },
        success: Schema.Any,
        error: Schema.Any,
        body: () => pay()
      })
      const rest = Node.all({ a: child.child({}), b: Node.bindPlanned(find(), (found) => later.child({ found })) })
      return () =>
        inOrder(
          signal(),
          child.child({}),
          choose(
            find(),
            next.to({}),
            Node.map(rest, () => 1)
          )
        )
    })
    await run.hold()
    await run.signal("go")
    const { calls, unseenFlows, nodes, outcome } = await run.preview()
    expect(calls).toContainEqual({ action: "pay", tier: "irreversible", will: 1, may: 1 })
    expect(calls).toContainEqual({ action: "mail", tier: "sealed", will: 0, may: 1 })
    expect(nodes[1]).toMatchObject({ action: "child", effect: "run", tier: "irreversible" })
    expect([unseenFlows, outcome]).toEqual([["later"], "undecided"])
  })

  it.each([
    ["sealed", "completes", "charge: run"],
    ["irreversible", "parks_again", "charge: replay"]
  ])("says of a failed %s step that the run %s", async (tier, outcome, effect) => {
    const run = await parked((step) => {
      const charge = step("charge", { tier }, Effect.fail("declined"))
      return [flowOf(() => charge()).annotate(Flow.SuspendOnFailure, true)]
    })
    const preview = await run.preview()
    expect([preview.outcome, ...effectsOf(preview)]).toEqual([outcome, effect])
  })

  it("says that a flow which parks itself would only park again", async () => {
    const run = await parked((step) =>
      (
        (look) => () =>
          inOrder(look(), Flow.park("paperwork"))
      )(step("look"))
    )
    expect(await run.preview()).toMatchObject({ outcome: "parks_again", message: expect.stringContaining("Flow.park") })
  })

  it("says that a run whose deadline passed in quarantine fails, with nothing run", async () => {
    const run = await parked((step) => {
      const pay = step("pay", irreversible)
      const schemas = { payload: {}, success: Schema.Any, error: Schema.Any }
      return [Flow.make("flow", { ...schemas, deadline: "1 hour", body: () => inOrder(signal(), pay()) })]
    })
    await run.hold()
    await run.signal("go")
    await run.world.advance("2 hours")
    expect(await run.preview()).toMatchObject({ outcome: "fails", calls: [] })
  })

  it("says that accepting a damaged result fails the run, and that an unreadable record holds it", async () => {
    const run = await parked((step) => {
      const [look, pay] = [step("look"), step("pay", irreversible)]
      return () => inOrder(look(), signal(), pay())
    })
    const { entry } = run.world.client
    await entry.updateMany({ where: { kind: "outcome" }, data: { exit: "{" } })
    expect(await run.preview()).toMatchObject({ outcome: "quarantined", cause: "evidence_corrupt" })
    await run.signal("go")
    await run.reaches("run", "quarantined")
    expect(await run.preview()).toMatchObject({
      outcome: "fails",
      calls: [],
      message: expect.stringContaining("accepts")
    })
    await entry.updateMany({ where: { kind: "outcome" }, data: { data: "{" } })
    expect(await run.preview()).toMatchObject({
      outcome: "quarantined",
      message: expect.stringContaining("cannot be read")
    })
  })

  it("fails on a bug's TypeError, and does not call the record damaged", async () => {
    const run = await parked(() => () => signal())
    const bug = vi.spyOn(Reader.prototype, "roundOf").mockRejectedValue(new TypeError("x is not a function"))
    onTestFinished(() => bug.mockRestore())
    await expect(run.preview()).rejects.toThrow("x is not a function")
  })

  it("says that a stale answer holds the run, even behind a step that has yet to run", async () => {
    const version = (prompt) => (step) => {
      const [look, pay] = [step("look"), step("pay", irreversible)]
      return () => inOrder(ask({ prompt }), look(), pay())
    }
    const first = await parked(version("Pay 100?"))
    await first.hold()
    await first.run(first.control.answer((await first.world.waits("run"))[0].id, true, operator))
    await first.stop()
    const run = driving(await boot(first.world, version("Pay 10,000?")))
    const preview = await run.preview()
    expect(preview).toMatchObject({ outcome: "quarantined", cause: "plan_changed", calls: [{ action: "look" }] })
    await run.resumeAt(preview.state)
    await run.until(() => run.steps.calls.length > 0)
    await run.reaches("run", "quarantined")
    expect(run.steps.calls).toEqual(["look"])
  })

  it("follows a child that it frees to its end, and on into the parent", async () => {
    const run = await parked((step) => {
      const [look, pay] = [step("look"), step("pay", irreversible)]
      const child = flowOf(() => inOrder(signal(), look()), "child")
      return () => inOrder(child.child({}), pay())
    })
    const { id } = await run.until(() =>
      run.world.client.run.findFirst({ where: { flow: "child", status: "suspended" } })
    )
    await run.hold()
    await run.run(run.control.signal(id, "go", null, operator))
    const { outcome, calls, state } = await run.preview()
    expect([outcome, ...calls.map(({ action, will }) => `${action} ${will}`)]).toEqual(["completes", "pay 1", "look 1"])
    await run.resumeAt(state)
    await run.reaches("run", "completed")
  })

  it("does not run a system action that the user has replaced", async () => {
    const naps = []
    const own = Sleep.action.toLayer(() => Effect.sync(() => void naps.push(1)), { override: true })
    const run = await parked(() => [flowOf(() => inOrder(signal(), Sleep.action.call({ millis: 5 }))), own])
    await run.hold()
    await run.signal("go")
    expect(effectsOf(await run.preview())).toEqual(["system/wait-for: replay", "system/sleep: run"])
    expect(naps).toEqual([])
  })
})

describe("the actions inside a step", () => {
  const inline = (name, policies, execute) =>
    Action.make({ name, success: Schema.Any, error: Schema.Any, ...policies, execute })
  const declined = Effect.fail("declined")
  const parkedAfter = (body, around = (node) => node) =>
    parked((step) => {
      const [order, ship] = [step("order", {}, body), step("ship", irreversible)]
      return [flowOf(() => inOrder(around(order()), ship())).annotate(Flow.SuspendOnFailure, true)]
    })

  it.each([
    ["directly", inline("charge", irreversible, declined)],
    ["inside another", inline("outer", {}, inline("charge", irreversible, declined))],
    ["and was caught", Effect.andThen(Effect.ignore(inline("charge", irreversible, declined)), declined)]
  ])("park the run again if a keyless irreversible one has failed %s, and the way on works", async (_, body) => {
    const run = await parkedAfter(body)
    const preview = await run.preview()
    expect(preview).toMatchObject({
      outcome: "parks_again",
      message: expect.stringMatching(/"charge".*cancel the run and retry/)
    })
    expect(preview.calls.filter(({ tier }) => tier === "irreversible")).toEqual([])
    await run.resumeAt(preview.state)
    await run.until(() => run.steps.calls.length === 2)
    expect(await run.rests("run")).toMatchObject({ status: "suspended" })
    expect(await run.preview()).toMatchObject({ outcome: "parks_again" })

    await run.run(run.control.cancel("run", operator))
    await run.reaches("run", "cancelled")
    const retry = await run.run(run.control.retries.preview("run", { node: preview.nodes[0].id }))
    expect(retry).toMatchObject({ obstacle: undefined, repeats: [{ action: "charge", needsConsent: true }] })
  })

  it("are not counted on once other code is loaded, so what follows may run", async () => {
    const first = await parkedAfter(inline("charge", irreversible, declined))
    await first.stop()
    const mended = await boot(first.world, (step) => {
      const [order, ship] = [step("order"), step("ship", irreversible)]
      return [flowOf(() => Node.andThen(order(), ship())).annotate(Flow.SuspendOnFailure, true)]
    })
    const { outcome, calls } = await driving(mended).preview()
    expect([outcome, calls.at(-1)]).toMatchObject(["undecided", { action: "ship", may: 1 }])
  })

  it("fail the run past a catch, when a step around a failed keyless one is tried again", async () => {
    const retryPolicy = RetryPolicy.make({ initialMs: 60_000, factor: 1, maxMs: 60_000, maxAttempts: 5 })
    const run = await parked((step) => {
      const [order, sorry] = [step("order", { retryPolicy }, inline("charge", irreversible, declined)), step("sorry")]
      return () => Node.catch(order(), { onFailure: () => sorry() })
    })
    const [{ id }] = await run.world.waits("run")
    expect(await run.run(run.control.previewEarlyEnd("run", id))).toMatchObject({ outcome: "fails" })
    await run.run(run.control.endWaitEarly("retry_now", "run", id, operator))
    await run.reaches("run", "failed")
  })

  it("are counted if they run again, and not if their success stands", async () => {
    const reserve = inline("reserve", irreversible, Effect.succeed(null))
    const charge = inline("charge", { ...irreversible, idempotencyKey: "order" }, declined)
    const { outcome, calls } = await (await parkedAfter(Effect.andThen(reserve, charge))).preview()
    expect([outcome, ...calls.map(({ action, will }) => `${action} ${will}`)]).toEqual([
      "completes",
      "order 1",
      "charge 1",
      "ship 1"
    ])
  })
})

describe("a preview's state", () => {
  const version = (last) => (step) => {
    const [look, next] = [step("look"), step(last, irreversible)]
    return () => inOrder(look(), signal(), next())
  }

  it("outlasts a drive that only parks again, and a restart on equal code", async () => {
    const run = await parked(version("pay"))
    const { state } = await run.preview()
    await run.resume()
    await run.rests("run")
    await run.stop()
    const again = driving(await boot(run.world, version("pay")))
    expect((await again.preview()).state).toBe(state)
    await again.resumeAt(state)
  })

  it("is refused once a signal has come, or the code would do something else", async () => {
    const run = await parked(version("pay"))
    await run.hold()
    const { state: before } = await run.preview()
    await run.signal("go")
    await expect(run.resumeAt(before)).rejects.toMatchObject({ kind: "conflict", code: "run_moved" })

    const { state } = await run.preview()
    await run.stop()
    const changed = driving(await boot(run.world, version("pay twice")))
    await expect(changed.resumeAt(state)).rejects.toMatchObject({ code: "run_moved" })
    expect(await run.world.client.audit.count({ where: { action: "resume" } })).toBe(0)
    await changed.resumeAt((await changed.preview()).state)
    await changed.reaches("run", "completed")
  })

  it("lets only one of two people who saw the same failure try it again", async () => {
    const run = await parked((step) => {
      const charge = step("charge", {}, Effect.fail("declined"))
      return [flowOf(() => charge()).annotate(Flow.SuspendOnFailure, true)]
    })
    const { state } = await run.preview()
    const both = await Promise.allSettled([run.resumeAt(state), run.resumeAt(state)])
    expect(both.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"])
    await run.until(() => run.steps.calls.length === 2)
    await run.rests("run")
    await expect(run.resumeAt(state)).rejects.toMatchObject({ code: "run_moved" })
  })
})

describe("ending a wait early", () => {
  it("never reaches a question's timeout or a run's deadline, and says which question a timer would beat", async () => {
    const run = await parked(() => {
      const body = () =>
        Node.race({ answer: ask({ timeoutMs: 600_000 }), timer: Sleep.action.call({ millis: 60_000 }) })
      return [Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, deadline: "1 hour", body })]
    })
    const waits = await run.world.client.wait.findMany({ where: { state: "open" } })
    const [timer] = waits.filter(({ reason }) => reason === "timer")
    const end = (command, { id }) => run.run(run.control.endWaitEarly(command, "run", id, operator))
    expect(waits).toHaveLength(4)
    for (const wait of waits.filter((other) => other !== timer)) {
      await expect(end("wake_now", wait)).rejects.toMatchObject({ code: "not_a_timer" })
    }
    await expect(end("retry_now", timer)).rejects.toMatchObject({ code: "not_a_backoff" })
    expect(await run.run(run.control.previewEarlyEnd("run", timer.id))).toMatchObject({
      outcome: "completes",
      withdraws: ["review"]
    })
    await end("wake_now", timer)
    await run.reaches("run", "completed")
  })

  it("tries a step again while its sibling is still in flight, and only once", async () => {
    const retryPolicy = RetryPolicy.make({ initialMs: 3_600_000, factor: 1, maxMs: 3_600_000, maxAttempts: 5 })
    const world = await makeWorld()
    const run = await boot(world, (step, steps) => {
      const [flaky, slow] = [step("flaky", { retryPolicy }, Effect.fail("busy")), step("slow")]
      steps.hold("slow")
      return () => Node.all({ flaky: flaky(), slow: slow() })
    })
    await run.begin()
    const backoff = (attempt) =>
      run.until(async () => (await world.waits("run")).find(({ detail }) => detail.attempt === attempt))
    const { id } = await backoff(1)
    const preview = await run.run(run.control.previewEarlyEnd("run", id))
    expect(preview.nodes).toMatchObject([{ effect: "run" }, { effect: "wait", underWay: true }])
    const retry = () => run.run(run.control.endWaitEarly("retry_now", "run", id, operator))
    await retry()
    await backoff(2)
    await expect(retry()).rejects.toMatchObject({ kind: "conflict", code: "wait_over" })
    expect(run.steps.calls).toEqual(["flaky", "slow", "flaky"])
  })
})

describe("a decision's preview", () => {
  it("says that a worker which the fleet has lost may still be alive, and that one which held a file's lock is gone", async () => {
    const world = await makeWorld()
    let gate
    const code = (step, steps) => {
      const pay = step("pay", irreversible)
      gate = steps.hold("pay")
      return () => pay()
    }
    const first = await boot(world, code)
    await first.begin()
    await gate.entered
    await first.crash()
    const run = await boot(world, code)
    await run.reaches("run", "quarantined")

    const unknown = await world.client.entry.findFirstOrThrow({ where: { kind: "unknown" } })
    const { key, by, ...attempt } = JSON.parse(unknown.data)
    const livenessIf = async (begunBy) => {
      const data = JSON.stringify({ ...attempt, key, by: begunBy })
      await world.client.entry.updateMany({ where: { kind: "unknown" }, data: { data } })
      return (await run.run(run.control.previewDecision("run", key))).liveness
    }
    const elsewhere = { ...by, pid: by.pid + 1 }
    expect(await livenessIf(by)).toBe("alive")
    expect(await livenessIf(elsewhere)).toBe(onPostgres ? "lost" : "gone")
    expect(await livenessIf(undefined)).toBe("unknown")
    const { id } = await world.client.worker.findFirstOrThrow()
    expect(await livenessIf({ ...elsewhere, id })).toBe(onPostgres ? "alive" : "gone")
  })
})
