import { describe, expect, test } from "vitest"
import { flowOf } from "../../test-support/steps.ts"
import { operator } from "../../test-support/world.ts"
import { ask, inOrder, signal, wrapped } from "../adopt/test-support/park.ts"
import { fatesOf, irreversible, keyed, makeBench, repeatsOf } from "./test-support/bench.ts"

const review = (bench, id) => bench.engine().run(bench.engine().control.adoptions.preview(id, {}))

const adopt = async (bench, id) => {
  const { state, steps } = await review(bench, id)
  const consent = steps.filter(({ needsConsent }) => needsConsent).map((step) => step.id)
  await bench.engine().run(bench.engine().control.adoptions.adopt(id, { state, choices: {}, consent }, operator))
  return bench.engine().rests(id)
}

const stepsOf = (step) => ({
  check: step("check"),
  pack: step("pack"),
  audit: step("audit"),
  pay: step("pay", irreversible),
  ship: step("ship", keyed)
})

const code = (body) => (step) => {
  const steps = stepsOf(step)
  return () => body(steps)
}

describe("a run that has adopted a plan", () => {
  const sale = (cents) => code(({ pay, ship }) => inOrder(pay(cents), signal(), ship()))

  test("is retried with what it kept, and with the key of what failed", async () => {
    const bench = await makeBench(sale(10), "ship")
    await bench.begin()
    await bench.deploy(code(({ audit, pay, ship }) => inOrder(audit(), pay(10), signal(), ship())))
    await adopt(bench, "run")
    await bench.signal("run", "go")
    await bench.engine().reaches("run", "failed")
    expect(repeatsOf(await bench.preview("ship"))).toEqual([["ship", "failed", "kept", false]])
    expect(await bench.retry("ship")).toMatchObject({ status: "completed", calls: ["ship"] })
    expect(new Set(bench.keysOf("ship")).size).toBe(1)
  })

  test("needs consent again for what it left behind, once the old code is back", async () => {
    const bench = await makeBench(sale(10), "ship")
    await bench.begin()
    await bench.deploy(code(({ ship }) => inOrder(signal(), ship())))
    await adopt(bench, "run")
    await bench.signal("run", "go")
    await bench.engine().reaches("run", "failed")
    await bench.deploy(sale(10))
    expect(repeatsOf(await bench.preview("ship"))).toContainEqual(["pay", "succeeded", "new", true])
  })
})

describe("a retry", () => {
  const sale = ({ pay, check, ship }, cents = 10) => inOrder(pay(cents), check(), ask(), ship())
  const parkedRetry = async () => {
    const bench = await makeBench(code(sale), "ship")
    await bench.begin()
    await bench.answer("run", true, "first@example.com")
    await bench.engine().reaches("run", "failed")
    bench.failing.clear()
    const id = await bench.start("check")
    await bench.engine().reaches(id, "suspended")
    return { bench, id }
  }

  test("adopts a plan with its kept steps, and the key that it has promised", async () => {
    const { bench, id } = await parkedRetry()
    await bench.deploy(code((steps) => wrapped(inOrder(steps.audit(), sale(steps)))))
    await adopt(bench, id)
    await bench.answer(id, true, "second@example.com")
    expect(await bench.engine().reaches(id, "completed", "quarantined")).toMatchObject({ status: "completed" })
    expect(bench.steps.calls).toEqual(["pay", "check", "ship", "check", "audit", "ship"])
    expect(new Set(bench.keysOf("ship")).size).toBe(1)
  })

  test("needs consent to adopt a plan that gives a kept payment another input", async () => {
    const { bench, id } = await parkedRetry()
    await bench.deploy(code((steps) => sale(steps, 11)))
    expect((await review(bench, id)).steps[0]).toMatchObject({ action: "pay", fate: "left", needsConsent: true })
  })
})

describe("a payment of the first run, to which its retry never came, still needs consent", () => {
  const before = ({ check, pay, pack }) => inOrder(check(), signal(), pay(), pack())
  /** The payment's address goes to a step that the next retry keeps. */
  const after = ({ check, pack, audit, pay }) => inOrder(check(), signal(), pack(), audit(), pay())

  const parkedRetry = async (version) => {
    const bench = await makeBench(version)
    await bench.begin()
    await bench.signal("run", "go")
    await bench.engine().reaches("run", "completed")
    const id = await bench.start("check", "run", 0)
    await bench.engine().reaches(id, "suspended")
    return { bench, id }
  }

  test("after an edit to what the retry had not reached", async () => {
    const { bench, id } = await parkedRetry(code(before))
    await bench.deploy(code(after))
    bench.failing.add("audit")
    await bench.signal(id, "go")
    await bench.engine().reaches(id, "failed")
    expect(repeatsOf(await bench.preview("audit", id))).toEqual([["pay", "succeeded", "new", true]])
  })

  test("in a later round whose plan has changed", async () => {
    const rounds = (later) =>
      code((steps) => inOrder(steps.check(), signal(), flowOf(() => later(steps), "later").to({})))
    const { bench, id } = await parkedRetry(rounds(({ pay, pack }) => inOrder(pay(), pack())))
    await bench.deploy(rounds(({ pay, pack, audit }) => inOrder(pack(), audit(), pay())))
    bench.failing.add("audit")
    await bench.signal(id, "go")
    await bench.engine().reaches(id, "failed")
    expect(repeatsOf(await bench.preview("audit", id))).toEqual([["pay", "succeeded", "new", true]])
  })

  test("but not once the retry has made it at its new place, and that is kept", async () => {
    const { bench, id } = await parkedRetry(code(before))
    await bench.deploy(code(({ check, pack, audit, pay }) => inOrder(check(), signal(), pack(), pay(), audit())))
    bench.failing.add("audit")
    await bench.signal(id, "go")
    await bench.engine().reaches(id, "failed")
    const preview = await bench.preview("audit", id)
    expect([fatesOf(preview).pay, preview.repeats]).toEqual(["keep", []])
  })
})
