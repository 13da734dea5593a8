import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, HumanTask, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { deploymentOf } from "../../testing/deployment.ts"
import { bootLoop, irreversible } from "../runtime/loops/test-support/bootLoop.ts"
import { flowOf } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const upTo = (count) => Array.from({ length: count }, (_, index) => index)
const chain = (...nodes) => nodes.reduce((first, next) => Node.andThen(first, next))
const signal = (name) => WaitFor.action.call({ name })
const one = { concurrency: 1 }
const two = { concurrency: 2 }

/** A step gives its input, and a call is named like "pay 3". Those in `failing` fail. */
const makeBench = async (code, ...broken) => {
  const world = await makeWorld()
  const [calls, keys, failing] = [[], new Map(), new Set(broken)]
  const layers = []
  const declare = (name, policies) => {
    const schemas = { payload: { input: Schema.Any }, success: Schema.Any, error: Schema.Any }
    const action = Action.make(name, { ...schemas, ...policies })
    const handler = Effect.fnUntraced(function* ({ input }) {
      const call = `${name} ${JSON.stringify(input)}`
      calls.push(call)
      keys.set(call, [...(keys.get(call) ?? []), yield* Action.CurrentInvocationKey])
      return failing.has(call) ? yield* Effect.fail(`${call} failed`) : input
    })
    layers.push(action.toLayer(handler))
    return (input) => action.call({ input })
  }
  const steps = {
    ...Object.fromEntries(["list", "look", "note", "sum"].map((name) => [name, declare(name)])),
    pay: declare("pay", { tier: "irreversible", idempotencyKey: ({ input }) => JSON.stringify(input) }),
    wire: declare("wire", { tier: "irreversible" })
  }
  const text = Action.make("text", { payload: { input: Schema.Any }, success: Schema.String })
  layers.push(text.toLayer(() => Effect.succeed("text")))
  steps.text = (input) => text.call({ input })
  const child = Flow.make("child", {
    payload: { n: Schema.Number },
    success: Schema.Any,
    error: Schema.Any,
    body: ({ n }) => chain(steps.look(n), steps.pay(n))
  })
  let [engine, flow] = []
  const deploy = async (version) => {
    await engine?.stop()
    flow = flowOf(() => version({ ...steps, child: (n) => child.child({ n }) }))
    const all = Layer.mergeAll(Interpreter.layer(flow), Interpreter.layer(child), ...layers)
    engine = await world.start(all, { deployment: deploymentOf(version) })
  }
  await deploy(code)
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  await engine.rests("run")
  const control = (use) => engine.run(use(engine.control))
  const nodeOf = async (id, name) => {
    const { plan } = await world.history(id, 0)
    return plan.ids[plan.nodes.findIndex(({ action, kind }) => action === name || kind === name)]
  }
  const previewRetry = async (name, { id = "run", item } = {}) => {
    const node = (await nodeOf(id, name)).replace(".each", item === undefined ? ".each" : `.each.${item}`)
    return { node, ...(await control(({ retries }) => retries.preview(id, { node }))) }
  }
  const previewAdoption = () => control(({ adoptions }) => adoptions.preview("run", {}))
  const idsOf = (things) => things.filter(({ needsConsent }) => needsConsent).map(({ id }) => id)
  return {
    world,
    keys,
    failing,
    deploy,
    control,
    previewRetry,
    previewAdoption,
    engine: () => engine,
    /** The calls since this was last asked. */
    newCalls: () => calls.splice(0).toSorted((a, b) => a.localeCompare(b)),
    signal: (name, id = "run") => control((commands) => commands.signal(id, name, null, operator)),
    retry: async (name, options = {}) => {
      calls.length = 0
      const { node, state, repeats, doubts } = await previewRetry(name, options)
      const request = { node, state, consent: idsOf(repeats), stands: doubts.map(({ id }) => id) }
      const id = await control(({ retries }) => retries.retry(options.id ?? "run", request, operator))
      return engine.reaches(id, "completed", "failed", "quarantined", "suspended")
    },
    adopt: async () => {
      calls.length = 0
      const { state, steps: mapped } = await previewAdoption()
      await control(({ adoptions }) => adoptions.adopt("run", { state, choices: {}, consent: idsOf(mapped) }, operator))
    }
  }
}

const repeatsOf = ({ repeats }) =>
  repeats.map(({ action, state, count, needsConsent }) => [action, state, count, needsConsent])

describe("a retry of a run with a loop", () => {
  const batch = ({ list, look, pay, sum }) =>
    Node.steps()
      .step("rows", () => list(upTo(5)))
      .step("paid", ({ rows }) => Node.forEach(rows, (n) => chain(look(n), pay(n)), one))
      .step("total", ({ paid }) => sum(paid))
      .return(() => null)

  it("keeps finished items, and goes on from the failed step under its key", async () => {
    const bench = await makeBench(batch, "pay 2")
    const preview = await bench.previewRetry("pay", { item: 2 })
    expect(preview.steps.find(({ items }) => items).items).toEqual({ total: 5, kept: 2, open: 1 })
    expect(repeatsOf(preview)).toEqual([["pay", "failed", undefined, false]])
    bench.failing.clear()
    await bench.deploy(batch)
    expect(await bench.retry("pay", { item: 2 })).toMatchObject({ status: "completed" })
    expect(bench.newCalls()).toEqual(["look 3", "look 4", "pay 2", "pay 3", "pay 4", "sum [0,1,2,3,4]"])
    expect(new Set(bench.keys.get("pay 2")).size).toBe(1)
  })

  it("can be retried again, and asks nothing about what the first retry has finished", async () => {
    const bench = await makeBench(batch, "pay 1", "pay 3")
    bench.failing.delete("pay 1")
    const { id } = await bench.retry("ForEach")
    expect(repeatsOf(await bench.previewRetry("pay", { id }))).toEqual([["pay", "failed", undefined, false]])
    bench.failing.clear()
    await bench.retry("pay", { id })
    expect(bench.newCalls()).toEqual(["look 4", "pay 3", "pay 4", "sum [0,1,2,3,4]"])
  })

  it("runs the loop again from before it, with one consent for all its payments", async () => {
    const bench = await makeBench(batch, "pay 3")
    expect(repeatsOf(await bench.previewRetry("list"))).toEqual([
      ["pay", "succeeded", 3, true],
      ["pay", "failed", undefined, true]
    ])
    bench.failing.clear()
    expect(await bench.retry("list")).toMatchObject({ status: "completed" })
    expect(bench.newCalls().filter((call) => call.startsWith("pay"))).toHaveLength(5)
  })

  it("keeps a whole loop when a later step has failed", async () => {
    const bench = await makeBench(batch, "sum [0,1,2,3,4]")
    bench.failing.clear()
    expect(await bench.retry("sum")).toMatchObject({ status: "completed" })
    expect(bench.newCalls()).toEqual(["sum [0,1,2,3,4]"])
  })

  it("repeats no finished item when the mend moves the loop and changes its template", async () => {
    const bench = await makeBench(batch, "pay 2")
    await bench.deploy(({ list, look, pay, note, sum }) =>
      Node.steps()
        .step("rows", () => list(upTo(5)))
        .step("sent", ({ rows }) => Node.forEach(rows, (n) => chain(look(n), pay([n]), note(n)), one))
        .step("total", ({ sent }) => sum(sent))
        .return(() => null)
    )
    await bench.retry("pay", { item: 2 })
    expect(bench.newCalls().join()).toBe("look 3,look 4,note 2,note 3,note 4,pay [2],pay [3],pay [4],sum [0,1,2,3,4]")
  })

  it("keeps the children of finished items, and the key in the child that failed", async () => {
    const bench = await makeBench(({ child }) => Node.forEach(upTo(4), (n) => child(n), one), "pay 2")
    await bench.engine().reaches("run", "failed")
    bench.failing.clear()
    const { id } = await bench.retry("child")
    await bench.engine().reaches(id, "completed")
    expect(bench.newCalls()).toEqual(["look 2", "look 3", "pay 2", "pay 3"])
    expect(new Set(bench.keys.get("pay 2")).size).toBe(1)
  })

  it("goes on inside a loop in a loop", async () => {
    const nested = ({ pay, sum }) =>
      Node.bindPlanned(
        Node.forEach(upTo(3), (a) => Node.forEach(upTo(2), (b) => pay([a, b]), one), one),
        (all) => sum(all)
      )
    const bench = await makeBench(nested, "pay [1,1]")
    bench.failing.clear()
    await bench.retry("pay")
    expect(bench.newCalls()).toEqual([
      "pay [1,1]",
      "pay [2,0]",
      "pay [2,1]",
      "sum [[[0,0],[0,1]],[[1,0],[1,1]],[[2,0],[2,1]]]"
    ])
  })

  it("holds the new run for a payment that is cut off in the retried item, and goes on from the decision", async () => {
    const world = await makeWorld()
    const code = (does) => (step) => {
      const [look, pay] = [step("look", { does }), step("pay", irreversible)]
      return () => Node.forEach(upTo(4), (n) => chain(look(n), pay(n)), one)
    }
    const first = await bootLoop(
      world,
      code((n) => (n === 2 ? Effect.fail("no") : Effect.succeed(n)))
    )
    await first.result()
    await first.stop()
    const mended = code(Effect.succeed)
    const second = await bootLoop(world, mended)
    const payment = second.hold("pay 2")
    const node = "root.flow.each.2.andThen"
    const { state } = await second.run(second.control.previewRetry("run", { node }))
    const id = await second.run(second.control.retry("run", { node, state, consent: [] }, operator))
    await payment.entered
    await second.crash()

    const third = await bootLoop(world, mended)
    await third.reaches(id, "quarantined")
    const [{ cause, steps }] = await world.quarantines(id)
    expect([cause, steps[0].node]).toEqual(["outcome_unknown", "root.flow.each.2.then"])
    await third.run(third.control.decide(id, steps[0].key, { _tag: "happened", result: 2 }, operator))
    expect(await third.rests(id)).toMatchObject({ status: "completed" })
    expect(third.calls).toEqual(["look 3", "pay 3"])
  })

  it("asks for consent to repeat an item's payment whose outcome is unknown", async () => {
    const world = await makeWorld()
    const code = (step) => {
      const pay = step("pay", irreversible)
      return () => Node.forEach(upTo(3), (n) => pay(n), one)
    }
    const first = await bootLoop(world, code)
    const payment = first.hold("pay 1")
    await first.begin()
    await payment.entered
    await first.crash()
    const run = await bootLoop(world, code)
    await run.reaches("run", "quarantined")
    await run.run(run.control.cancel("run", operator))
    await run.reaches("run", "cancelled")

    const node = "root.flow.each.1"
    const preview = await run.run(run.control.previewRetry("run", { node }))
    expect(repeatsOf(preview)).toEqual([["pay", "unknown", undefined, true]])
    const retry = (consent) => run.run(run.control.retry("run", { node, state: preview.state, consent }, operator))
    await expect(retry([])).rejects.toMatchObject({ code: "consent_required" })
    expect(await run.rests(await retry([preview.repeats[0].id]))).toMatchObject({ status: "completed" })
    expect(run.calls).toEqual(["pay 1", "pay 2"])
  })

  it("runs one collected failure again, with consent if its payment had succeeded", async () => {
    const collect = ({ wire, note }) => Node.forEach(upTo(3), (n) => chain(wire(n), note(n)), { onError: "collect" })
    const bench = await makeBench(collect, "note 1")
    expect(repeatsOf(await bench.previewRetry("wire", { item: 1 }))).toEqual([["wire", "succeeded", undefined, true]])
    bench.failing.clear()
    expect(await bench.retry("note", { item: 1 })).toMatchObject({ status: "completed" })
    expect(bench.newCalls()).toEqual(["note 1"])
  })

  it("runs a loop again whose items have been undone, and asks for no consent", async () => {
    const booked = ({ wire, note, sum }) =>
      chain(
        Node.forEach(upTo(2), (n) => Node.undo(wire(n), () => note(n))),
        sum(0)
      )
    const bench = await makeBench(booked, "sum 0")
    await bench.engine().reaches("run", "failed")
    expect(repeatsOf(await bench.previewRetry("sum"))).toEqual([])
    bench.failing.clear()
    await bench.retry("sum")
    expect(bench.newCalls()).toEqual(["sum 0", "wire 0", "wire 1"])
  })

  it("keeps a loop's failure that a catch has recovered from", async () => {
    const caught = ({ pay, note, sum }) =>
      chain(
        Node.catch(
          Node.forEach(upTo(3), (n) => pay(n), one),
          { onFailure: () => note(0) }
        ),
        sum(0)
      )
    const bench = await makeBench(caught, "pay 1", "sum 0")
    bench.failing.clear()
    expect(await bench.retry("sum")).toMatchObject({ status: "completed" })
    expect(bench.newCalls()).toEqual(["sum 0"])
  })
})

describe("adopting changed code under a loop", () => {
  const wait = (n) => signal(Node.text`go ${n}`)
  const flow =
    (item, { name = "paid", rows = upTo(4) } = {}) =>
    (steps) =>
      Node.steps()
        .step("rows", () => steps.list(rows))
        .step(name, (results) => Node.forEach(results.rows, (n) => item(steps, n), two))
        .step("total", (results) => steps.sum(results[name]))
        .step("end", () => signal("end"))
        .return(() => null)
  const before = ({ look, pay }, n) => chain(look(n), wait(n), pay(n))

  /** The first item has finished, the next two wait, and the last has not begun. */
  const underWay = async (item = before) => {
    const bench = await makeBench(flow(item))
    await bench.signal("go 0")
    await bench.engine().until(async () => (await bench.world.waits("run")).some(({ name }) => name === "WaitFor/go 2"))
    await bench.engine().rests("run")
    return bench
  }
  const finish = async (bench) => {
    for (const name of ["go 1", "go 2", "go 3", "end"]) await bench.signal(name)
    expect(await bench.engine().reaches("run", "completed", "failed", "quarantined")).toMatchObject({
      status: "completed"
    })
    return bench.newCalls().join()
  }
  const total = "sum [0,1,2,3]"

  it.each([
    ["the loop is renamed", flow(before, { name: "sent" }), `look 3,pay 1,pay 2,pay 3,${total}`],
    [
      "a step is added at the end",
      flow(({ look, pay, note }, n) => chain(look(n), wait(n), pay(n), note(n))),
      `look 3,note 1,note 2,note 3,pay 1,pay 2,pay 3,${total}`
    ],
    [
      "a step is added at the start, and a later one reads it",
      flow(({ look, pay, note }, n) => Node.bindPlanned(note({ n }), (noted) => chain(look(n), wait(n), pay(noted.n)))),
      `look 3,note {"n":1},note {"n":2},note {"n":3},pay 1,pay 2,pay 3,${total}`
    ],
    [
      "a step now gives another type",
      flow(({ text, pay }, n) => chain(text(n), wait(n), pay(n))),
      `pay 1,pay 2,pay 3,${total}`
    ],
    ["a step is removed", flow(({ pay }, n) => chain(wait(n), pay(n))), `pay 1,pay 2,pay 3,${total}`],
    [
      "inputs change",
      flow(({ look, pay }, n) => chain(look([n]), wait(n), pay([n]))),
      "look [3],pay [1],pay [2],pay [3],sum [0,[1],[2],[3]]"
    ],
    [
      "the payment is replaced",
      flow(({ look, wire }, n) => chain(look(n), wait(n), wire(n))),
      `look 3,${total},wire 1,wire 2,wire 3`
    ]
  ])("repeats nothing when %s", async (_, after, calls) => {
    const bench = await underWay()
    await bench.deploy(after)
    const { steps, obstacle } = await bench.previewAdoption()
    expect(obstacle).toBeUndefined()
    expect(steps.find(({ loop }) => loop)).toMatchObject({ fate: "kept", loop: { finished: 1, open: 2, unbegun: 1 } })
    await bench.adopt()
    expect(await finish(bench)).toBe(calls)
  })

  it("keeps the children of finished and open items through two adoptions", async () => {
    const item = ({ child }, n) => chain(child(n), wait(n))
    const bench = await underWay(item)
    for (const name of ["sent", "wired"]) {
      await bench.deploy(flow(item, { name }))
      await bench.adopt()
      await bench.engine().rests("run")
      expect(bench.newCalls()).toEqual([])
    }
    expect(await finish(bench)).toBe("look 3,pay 3,sum [null,null,null,null]")
  })

  it("keeps a finished loop that has moved, and the step that read its result", async () => {
    const bench = await underWay()
    for (const n of [1, 2, 3]) await bench.signal(`go ${n}`)
    await bench.engine().until(async () => (await bench.world.waits("run")).some(({ name }) => name === "WaitFor/end"))
    await bench.engine().rests("run")
    await bench.deploy(flow(before, { name: "sent" }))
    expect((await bench.previewAdoption()).steps.map(({ fate }) => fate)).toEqual(["kept", "kept", "kept", "kept"])
    await bench.adopt()
    await bench.signal("end")
    await bench.engine().reaches("run", "completed")
    expect(bench.newCalls()).toEqual([])
  })

  it("still undoes finished and open items once their loop has moved", async () => {
    const item = ({ pay, note }, n) =>
      chain(
        Node.undo(pay(n), (paid) => note(paid)),
        wait(n)
      )
    const bench = await underWay(item)
    await bench.deploy(flow(item, { name: "sent" }))
    await bench.adopt()
    await bench.engine().rests("run")
    await bench.control(({ cancel }) => cancel("run", operator))
    await bench.engine().reaches("run", "cancelled", "quarantined")
    expect(bench.newCalls()).toEqual(["note 0", "note 1", "note 2"])
  })

  it.each(["paid", "sent"])("passes a finished item by a new check in the named steps of %s", async (name) => {
    const named =
      (hasCheck) =>
      ({ look, pay, note }, n) => {
        const looked = Node.steps().step("looked", () => look(n))
        const checked = looked
          .step("limit", () => note({ ok: true }))
          .step("stop", ({ limit }) =>
            Node.when(
              Node.compute(limit, ({ ok }) => !ok),
              () => Node.fail("over")
            )
          )
        return (hasCheck ? checked : looked)
          .step("go", () => wait(n))
          .step("paid", () => pay(n))
          .return(({ paid }) => paid)
      }
    const bench = await underWay(named(false))
    await bench.deploy(flow(named(true), { name }))
    bench.newCalls()
    if (name === "sent") await bench.adopt()
    expect(await finish(bench)).toBe(`look 3,${'note {"ok":true},'.repeat(3)}pay 1,pay 2,pay 3,${total}`)
  })

  it("asks for consent if an open item's payment has no place", async () => {
    const bench = await underWay(({ pay }, n) => chain(pay(n), wait(n)))
    await bench.deploy(flow(({ wire }, n) => chain(wire(n), wait(n))))
    const { steps } = await bench.previewAdoption()
    expect(steps.find(({ loop }) => loop)).toMatchObject({ needsConsent: true, loop: { leftInOpenItems: ["pay"] } })
  })

  it("refuses another list, and says what to do", async () => {
    const bench = await underWay()
    await bench.deploy((steps) =>
      Node.steps()
        .step("rows", () => Node.map(steps.list(upTo(4)), (rows) => rows.toReversed()))
        .step("paid", ({ rows }) => Node.forEach(rows, (n) => before(steps, n), two))
        .return(() => null)
    )
    expect((await bench.previewAdoption()).obstacle).toMatchObject({ code: "list_changed" })
  })
})

describe("the preview of a run with a loop", () => {
  const ask = (n) => HumanTask.action.call({ name: "ok", kind: "confirm", prompt: Node.text`Pay ${n}?` })
  const questions = async ({ world }) =>
    (await world.waits("run")).filter(({ detail, state }) => detail.question && state === "open")
  const forecast = async (bench) => {
    const [{ id }] = await questions(bench)
    const { steps, ending } = await bench.control(({ foresee }) => foresee(id, true))
    return [...steps.map(({ name, when, times, perItem }) => [name, when, times ?? perItem]), ending]
  }

  it("lists a loop once, with the items that are left, and withdraws none of their questions", async () => {
    const bench = await makeBench(({ pay }) => Node.forEach(upTo(50), (n) => chain(ask(n), pay(n)), two))
    const preview = await bench.control(({ previewResume }) => previewResume("run"))
    expect(preview).toMatchObject({
      outcome: "parks_again",
      calls: [],
      withdraws: [],
      loops: [{ total: 50, left: 50 }]
    })
    expect(preview.loops[0].steps.at(-1)).toEqual({ action: "pay", tier: "irreversible" })
    expect(preview.nodes.map(({ effect }) => effect)).toEqual(["wait", "wait"])
  })

  it("walks few of the other waiting items, and still finds one that new code does not fit", async () => {
    const walked = new Set()
    const code =
      (last) =>
      ({ look, pay, sum }) => {
        const input = (n) => Node.compute(n, (m) => (walked.add(m), m === 29 ? last : m))
        const item = (n) => chain(Node.bindPlanned(input(n), look), ask(n), pay(n))
        return chain(Node.forEach(upTo(31), item, { concurrency: 30 }), sum(0))
      }
    const bench = await makeBench(code(29))
    walked.clear()
    const lines = await forecast(bench)
    expect(lines).toEqual([
      ["pay", "next", undefined],
      ["look", "next", undefined],
      ["system/human-task", "next", undefined],
      ["sum", "later", undefined],
      "open"
    ])
    expect(walked.size).toBeLessThan(25)
    await bench.deploy(code(-1))
    const [{ id }] = await questions(bench)
    expect(await bench.control(({ foresee }) => foresee(id, true))).toMatchObject({ _tag: "Unknown" })
  })

  describe("after a restart", () => {
    const afterLoop = async (resultOf, decide) => {
      const replays = []
      const code = ({ look, pay }) =>
        Node.steps()
          .step("all", () => Node.forEach(upTo(3), (n) => Node.map(look(n), (m) => (replays.push(m), resultOf(m)))))
          .step("ok", () => ask(0))
          .step("go", ({ all }) => Node.compute(all, decide))
          .return(({ go }) => Node.when(go, () => pay(0)))
      const bench = await makeBench(code)
      await bench.deploy(code)
      replays.length = 0
      return { replays, forecasts: [...(await Promise.all([forecast(bench), forecast(bench)])), await forecast(bench)] }
    }
    const pays = upTo(3).map(() => [["pay", "next", undefined], "completes"])

    it("replays a finished item once for all forecasts, though the flow changes its result", async () => {
      const { replays, forecasts } = await afterLoop(
        (n) => ({ n }),
        (all) => all[2].n++ === 2
      )
      expect([replays, forecasts]).toEqual([[0, 1, 2], pays])
    })

    it("does not walk an unchanged run again for the same answer", async () => {
      let walks = 0
      const bench = await makeBench(({ pay }) =>
        chain(
          Node.map(ask(0), () => walks++),
          signal("go"),
          pay(0)
        )
      )
      const first = await forecast(bench)
      const before = walks
      expect([await forecast(bench), walks]).toEqual([first, before])
      expect(first).toContainEqual(["pay", "later", undefined])
      await bench.signal("go")
      expect(await forecast(bench)).toContainEqual(["pay", "next", undefined])
    })

    it("gives each forecast results of their own class", async () => {
      const { forecasts } = await afterLoop(
        (n) => new URL(`https://example.com/${n}`),
        (all) => all[0] instanceof URL
      )
      expect(forecasts).toEqual(pays)
    })
  })

  it("counts the calls of a loop ahead, or says that its list is not known", async () => {
    const bench = await makeBench(({ pay, wire, list }) =>
      chain(
        ask(0),
        Node.forEach(upTo(30), (n) => pay(n)),
        Node.forEach(list([1]), (n) => wire(n))
      )
    )
    expect(await forecast(bench)).toEqual([
      ["pay", "next", 30],
      ["list", "next", undefined],
      ["wire", "maybe", true],
      "completes"
    ])
  })

  it("forecasts what an item does with its answer, and then the run", async () => {
    const bench = await makeBench(({ pay, sum }) =>
      chain(
        Node.forEach(upTo(2), (n) => chain(ask(n), pay(n))),
        sum(0)
      )
    )
    expect(await forecast(bench)).toEqual([["pay", "next", undefined], ["sum", "later", undefined], "open"])
    const [{ id }] = await questions(bench)
    await bench.control(({ answer }) => answer(id, true, operator))
    await bench.engine().until(async () => (await questions(bench)).length === 1 && bench.keys.size === 1)
    await bench.engine().rests("run")
    expect(await forecast(bench)).toEqual([["pay", "next", undefined], ["sum", "next", undefined], "completes"])
  })
})
