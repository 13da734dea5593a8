import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, HumanTask, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { bootLoop, irreversible, upTo } from "./test-support/bootLoop.ts"

const signal = (name) => WaitFor.action.call({ name })
const ask = (prompt, context?) => HumanTask.action.call({ name: "ok", kind: "confirm", prompt, context })
const oneByOne = { concurrency: 1 }

/** Parks a run on one version of its code, and then wakes it on another. */
const deploy = async (before, after, onOld = (run) => run.signal("a")) => {
  const world = await makeWorld()
  const old = await bootLoop(world, before)
  await old.begin()
  await old.rests("run")
  await onOld(old, world)
  await old.rests("run")
  await old.stop()
  const run = await bootLoop(world, after)
  await run.signal("b")
  const { status } = await run.rests("run")
  return { ...run, status, held: (await world.quarantines("run"))[0] }
}

const answerAll = async (run, world) => {
  for (const { id, reason } of await world.waits("run"))
    if (reason === "approval") await run.run(run.control.answer(id, true, operator))
}

describe("after a deploy, with one item finished and one open", () => {
  const payEach =
    (list, input = (id) => id, extra?) =>
    (step) => {
      const [pay, mail] = [step("pay", irreversible), step("mail", irreversible)]
      const item = (id) => Node.andThen(signal(id), pay(input(id)))
      return () => Node.forEach(list, (id) => (extra ? extra(item(id), mail(id)) : item(id)), oneByOne)
    }
  const first = payEach(["a", "b"])

  it.each([
    ["another list", payEach(["b", "a"]), "would now be given other items"],
    ["another input for the finished item", payEach(["a", "b"], (id) => [id]), "would now be given another input"],
    ["no loop", (step) => (step("pay", irreversible), () => signal("b")), "A loop has begun at root.flow"]
  ])("%s holds the run", async (_, after, message) => {
    const { held, calls } = await deploy(first, after)
    expect(held).toMatchObject({ cause: "plan_changed", message: expect.stringContaining(message) })
    expect(calls).toEqual([])
  })

  const chain = (hasMail, result) => (step) => {
    const [pay, mail] = [step("pay", irreversible), step("mail", irreversible)]
    const item = (id) => {
      const paid = Node.steps()
        .step("wait", () => signal(id))
        .step("paid", () => pay(id))
      return (hasMail ? paid.step("mailed", () => mail(id)) : paid).return((all) => all[result])
    }
    return () => Node.forEach(["a", "b"], item, oneByOne)
  }

  it("a step that is added to the item is run by the open item alone", async () => {
    const run = await deploy(chain(false, "paid"), chain(true, "paid"))
    expect(await run.result()).toEqual(Exit.succeed(["a", "b"]))
    expect(run.calls).toEqual(["pay b", "mail b"])
  })

  it("an added step whose result the finished item needs holds the run", async () => {
    const { held, calls } = await deploy(chain(false, "paid"), chain(true, "mailed"))
    expect(held.message).toContain("Item 0 of the loop at root.flow has finished")
    expect(calls).toEqual([])
  })

  it("an equal payment in the next item is no repeat", async () => {
    const same = () => "same"
    const run = await deploy(payEach(["a", "b"], same), (step) => payEach(["a", "b"], same)(step))
    expect([run.status, run.calls]).toEqual(["completed", ["pay same"]])
  })
})

describe("an answer counts only for what its giver saw", () => {
  const askThenPay = (prompt, rows) => (step) => {
    const pay = step("pay", irreversible)
    return () =>
      Node.steps()
        .step("ok", () => ask(prompt, [100, 200]))
        .step("later", () => signal("b"))
        .return(() => Node.forEach(rows, (cents) => pay(cents)))
  }
  const askEach = (prompt) => (step) => {
    const pay = step("pay", irreversible)
    return () =>
      Node.steps()
        .step("ok", () => Node.forEach([1, 2], (n) => ask(Node.text`${prompt} ${n}?`)))
        .step("later", () => signal("b"))
        .return(() => pay("all"))
  }

  it.each([
    ["a question before the loop is reworded", askThenPay("Pay?", [100, 200]), askThenPay("Burn?", [100, 200])],
    ["an item would be paid more than it showed", askThenPay("Pay?", [100, 200]), askThenPay("Pay?", [100, 900])],
    ["the questions of finished items are reworded", askEach("Pay"), askEach("Burn")]
  ])("where %s", async (_, before, after) => {
    const { held, calls } = await deploy(before, after, answerAll)
    expect(held.message).toContain('The question "ok" has been answered')
    expect(calls).toEqual([])
  })

  it("and still counts if nothing that it showed has changed", async () => {
    const code = askThenPay("Pay?", [100, 200])
    const run = await deploy(code, (step) => code(step), answerAll)
    expect([run.status, run.calls]).toEqual(["completed", ["pay 100", "pay 200"]])
  })
})

describe("a loop in a race with a timer", () => {
  const raced = (late) => (step) => {
    const [pay, note] = [step("pay", irreversible), step("note")]
    return () =>
      Node.race({
        loop: Node.forEach(upTo(3), (n) => pay(n), oneByOne),
        late: Node.andThen(Sleep.action.call({ millis: 1_000 }), late(pay, note))
      })
  }
  const fireDuringPayment = async (code) => {
    const world = await makeWorld()
    const run = await bootLoop(world, code)
    const payment = run.hold("pay 1")
    await run.begin()
    await payment.entered
    await world.advance(1_000)
    await run.until(async () => (await world.history("run")).nodes.get("root.flow.race.late.andThen") === "built")
    return { world, run, payment }
  }

  it("finishes the payment in flight, and begins no other", async () => {
    const { world, run, payment } = await fireDuringPayment(raced(() => Node.succeed("late")))
    await world.advance(60_000)
    payment.release()
    expect(await run.result()).toEqual(Exit.succeed("late"))
    expect([run.calls, (await world.runRow("run")).unknownOutcomes]).toEqual([["pay 0", "pay 1"], 0])
  })

  it("holds the run if what follows would pay a finished item again", async () => {
    const world = await makeWorld()
    const run = await bootLoop(world, (step) => {
      const pay = step("pay", irreversible)
      const loop = Node.forEach(["a", "b"], (id) => Node.andThen(signal(id), pay(id)), oneByOne)
      return () => Node.andThen(Node.race({ loop, late: signal("late") }), pay("a"))
    })
    await run.begin()
    for (const name of ["a", "late"]) {
      await run.rests("run")
      await run.signal(name)
    }
    await run.rests("run")
    expect([(await world.quarantines("run"))[0]?.cause, run.calls]).toEqual(["may_repeat", ["pay a"]])
    expect(await world.waits("run")).toEqual([])
  })
})

it.each([
  ["run", ["pay a"]],
  ["reuse", []]
])("a payment in an item that may repeat a lost one is held, and %s decides it", async (choice, calls) => {
  const world = await makeWorld()
  const run = await bootLoop(world, (step) => {
    const pay = step("pay", irreversible)
    const lost = Node.race({ paid: Node.andThen(pay("a"), signal("never")), late: signal("late") })
    return () =>
      Node.andThen(
        lost,
        Node.forEach(["z", "a", "b"], (id) => pay(id), oneByOne)
      )
  })
  await run.begin()
  await run.rests("run")
  await run.signal("late")
  await run.reaches("run", "quarantined")
  const [{ cause, steps }] = await world.quarantines("run")
  expect([cause, steps[0].node, run.calls.splice(0)]).toEqual([
    "may_repeat",
    "root.flow.then.each.1",
    ["pay a", "pay z"]
  ])
  await run.run(run.control.decideRepeat("run", [steps[0].key], choice, operator))
  expect([await run.result(), run.calls]).toEqual([Exit.succeed(["z", "a", "b"]), [...calls, "pay b"]])
})

it("a payment that a deploy moves within its item is compared with that item's own, and with no other's", async () => {
  const paid = []
  const pay = (id) => {
    const execute = Effect.sync(() => (paid.push(id), `receipt ${id}`))
    return Action.make({ name: "pay", tier: "irreversible", success: Schema.String, execute })
  }
  const paysIn = (payer) => (step) => {
    const [early, late] = ["early", "late"].map((name) => step(name, name === payer ? { does: pay } : {}))
    const item = (id) => Node.andThen(Node.andThen(early(id), signal(id)), late(id))
    return () => Node.forEach(["a", "b", "c"], item, { concurrency: 2 })
  }
  const world = await makeWorld()
  const old = await bootLoop(world, paysIn("early"))
  await old.begin()
  await old.rests("run")
  await old.stop()
  const run = await bootLoop(world, (step) => paysIn("late")(step))
  const reuseFor = async (id) => {
    await run.signal(id)
    expect(await run.rests("run")).toMatchObject({ status: "quarantined" })
    const [{ steps }] = await world.quarantines("run")
    await run.run(run.control.decideRepeat("run", [steps[0].key], "reuse", operator))
    await run.rests("run")
  }
  await reuseFor("a")
  await run.signal("c")
  expect(await run.rests("run")).toMatchObject({ status: "suspended" })
  await reuseFor("b")
  expect(await run.result()).toEqual(Exit.succeed(["receipt a", "receipt b", "receipt c"]))
  expect(paid.toSorted((a, b) => a.localeCompare(b))).toEqual(["a", "b", "c"])
})

it("items, and a step after them, share the result of a sealed action with a key", async () => {
  const run = await bootLoop(await makeWorld(), (step) => {
    let serial = 0
    const rate = step("rate", { idempotencyKey: ({ input }) => String(input), does: () => Effect.sync(() => serial++) })
    const rates = Node.forEach(["eur", "eur", "usd", "eur"], (code) => rate(code), { concurrency: 2 })
    return () =>
      Node.steps()
        .step("all", () => rates)
        .step("usd", () => rate("usd"))
        .return((results) => results)
  })
  expect(await run.result()).toEqual(Exit.succeed({ all: [0, 0, 1, 0], usd: 1 }))
})

it("a damaged result of a finished item holds the run, and its step does not run again", async () => {
  const world = await makeWorld()
  const run = await bootLoop(world, (step) => {
    const pay = step("pay", irreversible)
    return () => Node.forEach(["a", "b"], (id) => Node.andThen(signal(id), pay(id)), oneByOne)
  })
  await run.begin()
  await run.signal("a")
  await run.until(async () => (await world.waits("run")).some(({ name }) => name === "WaitFor/b"))
  await run.rests("run")
  const where = { itemNo: 0, kind: "outcome", data: { contains: '"pay"' } }
  await world.client.entry.updateMany({ where, data: { exit: '{"_tag":"Success","value":"z"}' } })
  await run.signal("b")
  await run.rests("run")
  expect([(await world.quarantines("run"))[0]?.cause, run.calls]).toEqual(["evidence_corrupt", ["pay a", "pay b"]])
})
