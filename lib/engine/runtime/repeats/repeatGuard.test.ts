import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Action } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { inOrder, signal } from "../../analysis/adopt/test-support/park.ts"
import { operator } from "../../test-support/world.ts"
import { any, child, flow, go, live, next, nothing } from "../test-support/payments.ts"

/** Each place takes a way to pay, or nothing. */
const places = {
  "a step": (kit, tag, pays) => kit.step(tag, pays ? kit.payInside() : undefined),
  "a step, inline": (kit, tag, pays) => kit.step(tag, pays ? kit.payInline() : undefined),
  "a child": (kit, tag, pays) => child(tag, pays ? kit.pay() : nothing()),
  "a step of a child": (kit, tag, pays) => child(tag, kit.step(`${tag}/step`, pays ? kit.payInside() : undefined)),
  "a grandchild": (kit, tag, pays) => child(tag, child(`${tag}/child`, pays ? kit.pay() : nothing())),
  "a child's later round": (kit, tag, pays) => child(tag, next(`${tag}/next`, pays ? kit.pay() : nothing()))
}
// The database has no part in most of what tells these apart, so PostgreSQL tries only a few.
const pairs = Object.keys(places).flatMap((from) =>
  (onPostgres ? ["a child"] : Object.keys(places)).map((to) => [from, to])
)

describe.each(pairs)("a payment in %s, and then in %s", (from, to) => {
  const version = (before, after) => (kit) =>
    inOrder(places[from](kit, "first", before), signal(), places[to](kit, "second", after))

  it("is held if a deploy has moved it, and is not if a restart finds both", async () => {
    const moved = await live(version(true, false))
    await moved.deploy(version(false, true))
    expect([await moved.signal(), moved.paid]).toEqual(["may_repeat", ["ann"]])
    await moved.world.close()

    const both = await live(version(true, true))
    await both.restart()
    expect([await both.signal(), both.paid]).toEqual(["completed", ["ann", "ann"]])
  })
})

const intoFulfil = [
  (kit) => inOrder(kit.step("prepare", kit.payInside()), signal(), kit.step("fulfil")),
  (kit) => inOrder(kit.step("prepare"), signal(), kit.step("fulfil", kit.payInside()))
]

const held = async ([before, after] = intoFulfil) => {
  const run = await live(before)
  await run.deploy(after)
  expect(await run.signal()).toBe("may_repeat")
  return run
}

describe("a run that is held before a repeat", () => {
  it("gives the step the earlier result if a person says that it is the same call", async () => {
    const run = await held()
    expect((await run.heldSteps()).steps).toMatchObject([{ action: "pay", earlier: { runId: "run", hasResult: true } }])
    expect([await run.decide("reuse"), await run.result(), run.paid]).toEqual(["completed", "receipt 1", ["ann"]])
    expect(await run.world.client.audit.findMany({ where: { action: "decide_repeat" } })).toMatchObject([operator])
  })

  it("runs the step if a person lets it, even after a restart", async () => {
    const run = await held()
    await run.restart()
    expect([await run.decide("run"), await run.result(), run.paid]).toEqual(["completed", "receipt 2", ["ann", "ann"]])
  })

  it("is held again by a bare resume, as its preview says, and goes on once the earlier code is back", async () => {
    const run = await held()
    const resume = () => run.command((control) => control.resume("run", operator))
    const preview = () => run.engine().run(run.engine().control.previewResume("run"))
    expect(await preview()).toMatchObject({ outcome: "quarantined", cause: "may_repeat" })
    expect(await resume()).toBe("may_repeat")
    await run.deploy(intoFulfil[0])
    expect(await preview()).toMatchObject({ outcome: "completes" })
    expect([await resume(), run.paid]).toEqual(["completed", ["ann"]])
  })

  it("takes one decision, and only about the step that it is held for", async () => {
    const run = await held()
    const { steps } = await run.heldSteps()
    const send = (keys) => run.command((control) => control.decideRepeat("run", keys, "run", operator))
    await expect(send([steps[0].key, "other"])).rejects.toMatchObject({ code: "step_not_held" })
    await run.decide("reuse")
    await expect(send([steps[0].key])).rejects.toMatchObject({ code: "run_ended" })
    expect(run.paid).toEqual(["ann"])
  })

  it("cannot reuse a call that failed", async () => {
    const declined = (kit) => Effect.ignore(kit.payInline("ann", { execute: Effect.fail("declined") }))
    const run = await held([
      (kit) => inOrder(kit.step("prepare", declined(kit)), signal(), kit.step("fulfil")),
      intoFulfil[1]
    ])
    await expect(run.decide("reuse")).rejects.toMatchObject({ code: "no_earlier_result" })
  })

  it("names each of the steps that were about to begin together", async () => {
    const both = (kit) => Effect.all([kit.payInside("ann"), kit.payInside("bob")])
    const apart = (kit, pays) =>
      Node.all({
        ann: kit.step("ann", pays ? kit.payInside("ann") : undefined),
        bob: kit.step("bob", pays ? kit.payInside("bob") : undefined)
      })
    const run = await held([
      (kit) => inOrder(kit.step("prepare", both(kit)), signal(), apart(kit, false)),
      (kit) => inOrder(kit.step("prepare"), signal(), apart(kit, true))
    ])
    await run.decide("reuse")
    expect(await run.result()).toEqual({ ann: "receipt 1", bob: "receipt 2" })
  })
})

it("a payment that an adoption has left behind is held when it turns up inside a step", async () => {
  const run = await live((kit) => inOrder(kit.pay(), signal(), kit.step("fulfil")))
  await run.deploy((kit) => inOrder(signal(), kit.step("fulfil", kit.payInside())))
  expect(await run.signal()).toBe("plan_changed")
  expect([await run.adopt(), run.paid]).toEqual(["may_repeat", ["ann"]])
})

it("a payment that moves with another input into a child that waits is held there", async () => {
  const version = (first, last) => (kit) => inOrder(first(kit), child("kid", inOrder(signal(), last(kit))))
  const run = await live(version((kit) => kit.pay("ann"), nothing))
  await run.deploy(version(nothing, (kit) => kit.pay("Ann")))
  const { id } = await run.world.client.run.findFirstOrThrow({ where: { flow: "kid" } })
  expect([await run.command((control) => control.signal(id, "go", null, operator)), run.paid]).toEqual([
    "may_repeat",
    ["ann"]
  ])
})

it("a payment that has moved out of a child can take the earlier result after the adoption", async () => {
  const run = await live((kit) => inOrder(child("kid", kit.pay()), signal(), nothing()))
  await run.deploy((kit) => inOrder(child("kid", nothing()), signal(), kit.pay()))
  expect([await run.signal(), await run.adopt()]).toEqual(["plan_changed", "may_repeat"])
  expect([await run.decide("reuse"), await run.result(), run.paid]).toEqual(["completed", "receipt 1", ["ann"]])
})

it("a retry is held before it repeats inside a step what a kept step did", async () => {
  const version = (first, second) => (kit) => inOrder(kit.step("prepare", first(kit)), kit.step("fulfil", second(kit)))
  const [pays, fails, idles] = [(kit) => kit.payInside(), () => Effect.fail("down"), () => Effect.void]
  const run = await live(version(pays, fails))
  await run.deploy(version(idles, pays))
  const point = { node: "root.flow.then" }
  const { state } = await run.engine().run(run.engine().control.retries.preview("run", point))
  const retried = await run.command(({ retries }) => retries.retry("run", { ...point, state, consent: [] }, operator))
  expect([retried, run.paid]).toEqual(["may_repeat", ["ann"]])
})

describe("a step that is tried again, and starts its child again", () => {
  const retrying = (pays) => (kit) => {
    const paid = pays(kit)
    const Payout = flow("payout", () => paid)
    const secondTime = Effect.flatMap(Action.CurrentAttempt, (n) => (n > 1 ? Effect.void : Effect.fail("down")))
    const body = Action.retry(Effect.tap(Payout.execute({ n: 0 }), secondTime), { times: 1 })
    // The arm that is not taken has the child's flow registered.
    const step = kit.step("outer", body)
    return Node.branch(nothing(), { if: () => true, then: () => step, else: () => Payout.child({ n: 0 }) })
  }

  it("is held before that child pays a second time", async () => {
    const run = await live(retrying((kit) => kit.pay()))
    expect([await run.decide("reuse"), await run.result(), run.paid]).toEqual(["completed", "receipt 1", ["ann"]])
  })

  it("is not held if the first payment failed", async () => {
    let tries = 0
    const execute = Effect.suspend(() => (tries++ === 0 ? Effect.fail("declined") : Effect.succeed("paid")))
    const run = await live(retrying((kit) => kit.step("pays", kit.payInline("ann", { execute }))))
    expect([await run.result(), tries]).toEqual(["paid", 2])
  })
})

describe("rounds", () => {
  const loop = (round) => (kit) => {
    const bodies = [0, 1, 2].map((n) => round(kit, n))
    const self = flow("root", ({ n }) =>
      inOrder(bodies[n], signal(`go ${n}`), n < 2 ? self.to({ n: n + 1 }) : nothing())
    )
    return self
  }
  const charge = (kit) => (kit.charge ??= kit.step("charge", kit.payInline()))

  const payout = (kit) => (kit.payout ??= child("payout", kit.pay()))

  it.each([
    ["in its plan", (kit) => kit.pay(), (kit) => kit.pay()],
    ["in its plan, at a new address", (kit) => kit.pay(), (kit) => Node.map(kit.pay(), String)],
    ["inside a step", charge, charge],
    ["in a child", payout, payout]
  ])("a loop that pays each round %s is held by no deploy", async (_, before, after) => {
    const version = (first, later) => loop((kit, n) => (n === 0 ? first : later)(kit, n))
    const run = await live(version(before, before))
    await run.deploy(version(before, after))
    await run.signal("go 0")
    await run.deploy()
    await run.signal("go 1")
    expect([await run.signal("go 2"), run.paid.length]).toEqual(["completed", 3])
  })

  it.each(["deploy", "restart"])("a payment that a %s moves to a later round is held", async (how) => {
    const payingIn = (chosen) => loop((kit, n) => (n === chosen ? kit.pay() : nothing()))
    const run = await live(payingIn(0))
    await run.signal("go 0")
    await run[how](payingIn(2))
    expect([await run.signal("go 1"), run.paid]).toEqual(["may_repeat", ["ann"]])
  })

  it("a payment that moves to a later round with another input is held once", async () => {
    const run = await live(loop((kit, n) => (n === 0 ? kit.pay("ann") : nothing())))
    await run.signal("go 0")
    await run.deploy(loop((kit, n) => (n === 2 ? inOrder(kit.pay("Ann"), kit.pay("bob")) : nothing())))
    expect(await run.signal("go 1")).toBe("may_repeat")
    expect([await run.decide("reuse"), run.paid]).toEqual(["suspended", ["ann", "bob"]])
  })

  it("a loop whose amount a deploy changes is not held", async () => {
    const run = await live(loop((kit, n) => kit.pay(`old ${n}`)))
    await run.deploy(loop((kit, n) => kit.pay(n === 0 ? "old 0" : `new ${n}`)))
    await run.signal("go 0")
    await run.deploy(loop((kit, n) => kit.pay(`new ${n}`)))
    expect([await run.signal("go 1"), run.paid]).toEqual(["suspended", ["old 0", "new 1", "new 2"]])
  })

  it("a payment is held when the child that made it in an earlier round is no longer started there", async () => {
    const payingIn = (chosen) => loop((kit, n) => (n === chosen ? child("payout", kit.pay()) : nothing()))
    const run = await live(payingIn(0))
    await run.signal("go 0")
    await run.deploy(payingIn(2))
    expect([await run.signal("go 1"), run.paid]).toEqual(["may_repeat", ["ann"]])
  })
})

describe("a new call at the end of the plan", () => {
  const gaining = async (before, after, to) => {
    const run = await live((kit) => inOrder(before(kit), signal(), nothing()))
    await run.deploy((kit) => inOrder(after(kit), signal(), kit.pay(to)))
    return [await run.signal(), ...run.paid]
  }
  const [inStep, inChild] = ["a step", "a child"].map((place) => (kit) => places[place](kit, "first", true))

  it("runs if a step or a child has made that call with another input", async () => {
    for (const pays of [inStep, inChild]) expect(await gaining(pays, pays, "bob")).toEqual(["completed", "ann", "bob"])
  })

  it("is held if a step has made it with the same input", async () => {
    expect(await gaining(inStep, (kit) => kit.step("first"), "ann")).toEqual(["may_repeat", "ann"])
  })

  it("is held whatever its input, if the child that made it no longer does", async () => {
    expect(await gaining(inChild, () => child("first", nothing()), "Ann")).toEqual(["plan_changed", "ann"])
  })
})

describe("a deploy holds nothing", () => {
  it.each([
    ["where the inputs differ", (kit) => [kit.step("a", kit.payInside("ann")), kit.step("b", kit.payInside("bob"))]],
    [
      "where the keys of inline actions differ",
      (kit) => ["ann", "bob"].map((to) => kit.step(to, kit.payInline(to, { idempotencyKey: to })))
    ],
    ["where one plan shows both calls", (kit) => [kit.pay(), kit.pay()]],
    ["where two children both still pay", (kit) => [child("a", kit.pay()), child("b", kit.pay())]],
    [
      "where a payment of one child lost a race",
      (kit) => [child("a", Node.race({ x: kit.pay(), y: kit.pay() })), child("b", kit.pay())],
      3
    ],
    ["where a child and its parent both still pay", (kit) => [child("a", kit.pay()), kit.pay()]],
    ["where one step is called twice", (kit) => Array(2).fill(kit.step("a", kit.payInline()))],
    ["where one step is called twice, and pays the same", (kit) => Array(2).fill(kit.step("a", kit.payInside()))],
    ["where one child is started twice", (kit) => Array(2).fill(child("a", kit.step("a/step", kit.payInline())))]
  ])("%s", async (_, calls, count = 2) => {
    const run = await live((kit) => (([first, second]) => inOrder(first, signal(), second))(calls(kit)))
    await run.deploy()
    expect([await run.signal(), run.paid.length]).toEqual(["completed", count])
  })

  it("for a call that was begun before the engine kept fingerprints", async () => {
    const version = (kit) => inOrder(kit.step("a", kit.payInline()), signal(), kit.step("b", kit.payInline()))
    const run = await live(version)
    await run.world.client.entry.updateMany({ data: { call: null } })
    await run.deploy()
    expect(await run.signal()).toBe("completed")
  })
})

describe("inline payments that only their order tells apart", () => {
  const paysEach =
    (names, more = () => ({})) =>
    (kit) =>
      kit.step(
        "all",
        Effect.forEach(names, (to) => Effect.andThen(kit.payInline(to, more(to)), go()))
      )

  it("are held after a deploy", async () => {
    const run = await live(paysEach(["b", "a"]))
    await run.deploy(paysEach(["a", "b"]))
    expect([await run.signal(), run.paid]).toEqual(["may_repeat", ["b"]])
  })

  describe.each(["payInline", "payInside"])("each in an inline action of its own, by %s", (how) => {
    const wrapsEach =
      (names, more = () => ({})) =>
      (kit) => {
        const wrap = (to) => Action.make({ name: "settle", ...any, execute: kit[how](to), ...more(to) })
        return kit.step(
          "all",
          Effect.forEach(names, (to) => Effect.andThen(wrap(to), go()))
        )
      }

    it("are held after a deploy", async () => {
      const run = await live(wrapsEach(["b", "a"]))
      await run.deploy(wrapsEach(["a", "b"]))
      expect([await run.signal(), run.paid]).toEqual(["may_repeat", ["b"]])
    })

    it.each([
      ["restart", undefined],
      ["deploy", (to) => ({ idempotencyKey: to })]
    ])("go on after a %s that cannot have mixed them up", async (event, more) => {
      const run = await live(wrapsEach(["b", "a"], more))
      await run[event]()
      expect([await run.signal(), run.paid]).toEqual(["completed", ["b", "a"]])
    })
  })

  it("go on after a restart", async () => {
    const run = await live(paysEach(["b", "a"]))
    await run.restart()
    expect([await run.signal(), run.paid]).toEqual(["completed", ["b", "a"]])
  })

  it("go on after a deploy if each has a key", async () => {
    const run = await live(paysEach(["b", "a"], (to) => ({ idempotencyKey: to })))
    await run.deploy()
    expect([await run.signal(), run.paid]).toEqual(["completed", ["b", "a"]])
  })

  it("need one decision, however many follow", async () => {
    const run = await live(paysEach(["a", "b", "c"]))
    await run.deploy()
    await run.signal()
    expect([await run.decide("run"), run.paid]).toEqual(["completed", ["a", "b", "c"]])
  })
})

it("a call is held, and the run not failed, if the record of the same call in a child is damaged", async () => {
  const run = await live((kit) => inOrder(child("kid", kit.pay()), signal(), kit.pay()))
  const { no } = await run.world.client.run.findFirstOrThrow({ where: { flow: "kid" } })
  await run.world.client.entry.updateMany({ where: { runNo: no, kind: "outcome" }, data: { data: "{" } })
  expect([await run.signal(), run.paid]).toEqual(["may_repeat", ["ann"]])
  expect([await run.decide("run"), run.paid]).toEqual(["completed", ["ann", "ann"]])
})
