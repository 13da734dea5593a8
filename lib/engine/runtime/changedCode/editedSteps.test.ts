import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Flow, HumanTask, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { Reader } from "../../../store/Reader.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const ask = (prompt = "Pay?") => HumanTask.action.call({ name: "q", kind: "confirm", prompt })
const chain = (builders) =>
  Object.entries(builders)
    .reduce((all, [name, build]) => all.step(name, build), Node.steps())
    .return(() => "end")
const Asking = flowOf(() => ask(), "asking")
const Waiting = flowOf(() => WaitFor.action.call({ name: "go" }), "waiting")

/** A flow of these steps, named in a string such as "order review pay". */
const version =
  (names, around = (plan) => plan) =>
  (step) => {
    const pay = step("pay", { tier: "irreversible" })
    const known = {
      order: () => order(),
      review: () => ask(),
      showing: ({ order }) => ask(Node.text`Pay ${order.payee}?`),
      sleep: () => Sleep.action.call({ millis: 60_000 }),
      signal: () => WaitFor.action.call({ name: "go" }),
      child: () => Waiting.child({}),
      askingChild: () => Asking.child({}),
      pay: () => pay(),
      payEach: () => Node.forEach([1, 2], (n) => pay(n)),
      looks: () => Node.forEach([1, 2], (n) => order(n)),
      undoable: () => Node.undo(order(), () => mail()),
      payRenamed: () => pay(),
      payChild: () => Paying.child({}),
      payIf: ({ review }) => Node.when(review, pay),
      payAnyway: () => pay(),
      toPayee: ({ order }) => pay(Node.text`To ${order.payee}`),
      toOther: ({ order }) => pay(Node.text`To ${order.other}`),
      leave: () => Flow.done("left"),
      mail: () => mail(),
      fail: () => fail()
    }
    const order = step("order", {}, Effect.succeed({ payee: "acme", other: "zenith" }))
    const [mail, fail] = [step("mail", { tier: "irreversible" }), step("fail", {}, Effect.fail("no"))]
    const Paying = flowOf(() => pay(), "paying")
    const builders = names.split(" ").map((word) => {
      const [name, kind = name] = word.split("=")
      const plain = known[kind] ? undefined : step(name)
      return [name, known[kind] ?? (() => plain())]
    })
    return () => around(chain(Object.fromEntries(builders)))
  }

const deploy = async (before, after, beforeDeploy) => {
  const world = await makeWorld()
  let deploys = 0
  const start = (code) => boot(world, code, { deployment: `release ${deploys++}` })
  const settle = (engine) =>
    engine.until(async () => !(await world.client.run.count({ where: { status: { in: ["pending", "running"] } } })))
  /** Ends whatever the run and its children wait for. */
  const release = async (engine, answer) => {
    for (const { id } of await world.client.run.findMany({ where: { status: "suspended" } })) {
      for (const wait of await world.waits(id)) {
        if (wait.reason === "approval") await engine.run(engine.control.answer(wait.id, answer, operator))
        if (wait.reason === "event") await engine.run(engine.control.signal(id, "go", null, operator))
        if (wait.reason === "timer") {
          await world.advance(60_000)
          await engine.until(
            async () =>
              !(await world.waits(id)).some(({ name }) => name === wait.name) ||
              (await world.runRow(id)).status === "quarantined"
          )
        }
      }
    }
    await settle(engine)
  }
  const first = await start(before)
  await first.begin()
  await settle(first)
  if (beforeDeploy !== undefined) await release(first, beforeDeploy)
  await first.stop()

  const run = {
    world,
    engine: await start(after),
    check: async () => {
      const trouble = await run.engine.run(
        run.engine.control.checkRun(new Reader(world.client), (await world.runRow("run")).no)
      )
      return trouble?.message
    },
    restart: async () => {
      await run.engine.crash()
      run.engine = await start(after)
    },
    goOn: async (answer = true) => {
      await release(run.engine, answer)
      const { status } = await world.runRow("run")
      return [status, ...run.engine.steps.calls].join(" ")
    }
  }
  return run
}

describe("steps that a parked run has not begun", () => {
  it.each(["review", "sleep", "signal", "child"])("may be added before and after its %s", async (wait) => {
    const run = await deploy(version(`order ${wait} pay`), version(`first order mail ${wait} next pay last`))
    expect(await run.check()).toBeUndefined()
    const { calls, outcome } = await run.engine.run(run.engine.control.previewResume("run"))
    expect([outcome === "quarantined", calls.map(({ action }) => action)]).toEqual([false, ["first", "mail"]])
    expect(await run.goOn()).toBe("completed first mail next pay last")
  })

  it.each([
    ["removed", "order review a b pay", "order review b", "completed b"],
    ["reordered", "order review a b pay", "b order review pay a", "completed b pay a"],
    ["moved ahead of a timer", "order sleep pay", "order pay sleep", "completed pay"],
    ["moved ahead of a child that asks nobody", "child pay", "pay child", "completed pay"],
    ["a second call of an action behind the question", "review mail", "first=mail review mail", "completed mail mail"],
    ["a forEach that moves ahead", "review looks", "looks review", "completed order order"],
    ["one with an undo that moves ahead", "review undoable", "undoable review", "completed order"],
    ["one that fails ahead of a step with an undo", "undoable review", "fail undoable review", "failed fail mail"],
    ["one that fails", "order review pay", "order fail review pay", "failed fail"],
    ["one that ends the flow", "order review pay", "order leave review pay", "completed"]
  ])("may be %s", async (_, before, after, outcome) => {
    const run = await deploy(version(before), version(after))
    expect([await run.check(), await run.goOn()]).toEqual([undefined, outcome])
  })

  it("may be added inside a nested chain and an inline flow, finished or not", async () => {
    const nested = (done, open) => (step) => {
      const [finished, parked] = [version(done)(step), version(open)(step)]
      return () => chain({ finished, parked: () => flowOf(parked, "inner").call({}) })
    }
    const run = await deploy(nested("a", "b review"), nested("x a y", "b z review pay"))
    expect([await run.check(), await run.goOn()]).toEqual([undefined, "completed x y z pay"])
  })

  it("may be added around a forEach, and inside its open items", async () => {
    const looping = (before, inside) => (step) => {
      const [first, item] = [version(before)(step), version(inside)(step)]
      return () => chain({ first, all: () => Node.forEach([1, 2], () => item()) })
    }
    const run = await deploy(looping("a", "review"), looping("x a", "y review payIf"))
    expect([await run.check(), await run.goOn()]).toEqual([undefined, "completed x y y pay pay"])
  })

  it("may be a wait, at which the run parks and outlives another deploy", async () => {
    const run = await deploy(version("order review payIf"), version("order signal review payIf"))
    expect(await run.goOn()).toBe("suspended")
    await run.restart()
    expect([await run.check(), await run.goOn()]).toEqual([undefined, "completed pay"])
  })
})

describe("an edit to a chain holds a run, as the check foresees,", () => {
  it.each([
    ["a step that has begun is removed", "order review pay", "review pay", /"order" has begun/],
    ["it is renamed", "order review pay", "new look=order review pay", /"order" has begun/],
    ["it changes places with another", "order review pay", "review order pay", /in the other order/],
    ["a payment moves ahead of its question", "review payIf", "pay review", /before the question/],
    ["it does so in a forEach", "review payEach", "payEach review", /before the question/],
    ["it does so under another name", "review pay", "payRenamed review", /before the question/],
    ["it does so in a new child", "review pay", "payChild review", /before the question|may do it again/],
    ["it moves ahead of a child that asks", "askingChild pay", "pay askingChild", /before the question/],
    ["a new step ends the flow before a payment that was made", "pay review", "leave pay review", /ended the chain/],
    [
      "a text would name another payee than the question did",
      "order showing p=toPayee",
      "order showing p=toOther",
      /another value/
    ]
  ])("if %s", async (_, before, after, message) => {
    const run = await deploy(version(before), version(after))
    expect([await run.check(), await run.goOn()]).toEqual([expect.stringMatching(message), "quarantined"])
  })

  it.each([
    ["moves ahead of the question", "pay review signal", /before the question/],
    ["is no longer behind its decision", "review payIf=payAnyway signal", /decided against it/],
    ["moves to the end", "review signal pay", /decided against it/]
  ])("if a payment that was refused %s", async (_, after, message) => {
    const run = await deploy(version("review payIf signal"), version(after), false)
    expect([await run.check(), await run.goOn()]).toEqual([expect.stringMatching(message), "quarantined"])
  })
})

it("holds a run whose new step fails ahead of a payment, before any fallback, until the payment is left behind", async () => {
  const withFallback = (names) => (step) => {
    const other = step("pay by cheque", { tier: "irreversible" })
    return version(names, (plan) => Node.catch(plan, { onFailure: () => other() }))(step)
  }
  const run = await deploy(withFallback("pay review"), withFallback("fail pay review"))
  expect(await run.goOn()).toBe("quarantined fail")
  const { adoptions } = run.engine.control
  const preview = await run.engine.run(adoptions.preview("run", {}))
  const paid = preview.steps.find(({ action }) => action === "pay")
  expect(paid).toMatchObject({ fate: "left", needsConsent: true })
  await run.engine.run(adoptions.adopt("run", { state: preview.state, choices: {}, consent: [paid.id] }, operator))
  expect(await run.goOn()).toBe("completed fail pay by cheque")
})

it("holds no run for a changed label", async () => {
  const labelled = (label) => () => () => Node.when(true, () => ask(), { label })
  const run = await deploy(labelled("Large?"), labelled("Over the limit?"))
  expect([await run.check(), await run.goOn()]).toEqual([undefined, "completed"])
  expect((await run.world.history("run")).plan.nodes.flatMap(({ label }) => label ?? [])).toEqual(["Over the limit?"])
})
