import { expect, it } from "vitest"
import { HumanTask } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { byHand, undoable } from "../../runtime/undo/test-support/plans.ts"
import { flowOf } from "../../test-support/steps.ts"
import { chain, fatesOf, irreversible, keyed, makeBench } from "./test-support/bench.ts"

it("does an undone step again under a new key, with what read it, and keeps what has no undo", async () => {
  const bench = await makeBench((step) => {
    const [book, cancel, pay, note, ship] = [
      step("book", keyed),
      step("cancel"),
      step("pay", irreversible),
      step("note"),
      step("ship")
    ]
    return () =>
      Node.steps()
        .step("room", () => Node.undo(book(), cancel))
        .step("pay", () => pay())
        .step("note", ({ room }) => note(room))
        .return(() => ship())
  }, "ship")
  await bench.begin()
  const preview = await bench.preview("ship", "run", 0)
  expect(fatesOf(preview)).toEqual({ book: "undone", pay: "keep", note: "dependent", ship: "chosen" })
  expect(preview).toMatchObject({ repeats: [], doubts: [], undone: ["book"] })
  expect(await bench.retry("ship", "run", 0)).toMatchObject({ status: "completed", calls: ["book", "note", "ship"] })
  expect(new Set(bench.keysOf("book")).size).toBe(2)
})

it("goes back to the round of an undone step, and its own undos raise no alarm after a deploy", async () => {
  const code = (step) => {
    const [book, pay, ship] = [undoable(step, "book"), step("pay", irreversible), step("ship")]
    const later = flowOf(ship, "later")
    return () => chain(book(), pay(), later.to({}))
  }
  const bench = await makeBench(code, "ship")
  await bench.begin()
  await bench.deploy((step) => code(step))
  const preview = await bench.preview("ship", "run", 1)
  expect([preview.round, fatesOf(preview), preview.repeats]).toEqual([0, { book: "undone", pay: "keep" }, []])
  bench.steps.calls.length = 0
  const second = await bench.start("ship", "run", 1)
  expect(await bench.engine().reaches(second, "failed", "quarantined")).toMatchObject({ status: "failed" })
  expect(await bench.retry("ship", second, 1)).toMatchObject({ status: "completed" })
  expect(bench.steps.calls).toEqual(["book", "ship", "undo book", "book", "ship"])
})

it("needs no consent for what a child undid, or for a child that was undone", async () => {
  const bench = await makeBench((step) => {
    const [inner, pay, refund, ship] = [
      undoable(step, "inner"),
      step("pay", irreversible),
      step("refund", irreversible),
      step("ship")
    ]
    const [paying, shipping] = [flowOf(pay, "paying"), flowOf(() => chain(inner(), ship()), "shipping")]
    return () => chain(Node.undo(paying.child({}), refund), shipping.child({}))
  }, "ship")
  await bench.begin()
  await bench.engine().reaches("run", "failed")
  expect((await bench.preview("shipping", "run", 0)).repeats).toEqual([])
  expect(await bench.retry("shipping", "run", 0)).toMatchObject({
    status: "completed",
    calls: ["pay", "inner", "ship"]
  })
})

it.each([
  [[], ["ship"]],
  [["book"], ["book", "ship"]]
])("asks about a step whose undo a person skipped, and is told %j", async (undone, calls) => {
  const bench = await makeBench(
    (step) => {
      const [book, ship] = [undoable(step, "book"), step("ship")]
      return () => chain(book(), ship())
    },
    "ship",
    "undo book"
  )
  const { round } = await bench.begin()
  await bench.engine().run(bench.engine().control.skipUndo("run", round, byHand))
  await bench.engine().reaches("run", "failed")
  const { doubts, state } = await bench.preview("ship", "run", 0)
  expect(doubts).toMatchObject([{ action: "book", undoSkipped: true }])
  await expect(bench.send("ship", { state }, { round: 0 })).rejects.toThrow("was left to a person")
  expect(await bench.retry("ship", "run", 0, undone)).toMatchObject({ status: "completed", calls })
})

it("does the undone items of a loop again, with no consent", async () => {
  const bench = await makeBench((step) => {
    const [book, ship] = [undoable(step, "book"), step("ship")]
    return () =>
      chain(
        Node.forEach([1, 2], (n) => book(n)),
        ship()
      )
  }, "ship")
  await bench.begin()
  expect((await bench.preview("ship", "run", 0)).repeats).toEqual([])
  expect(await bench.retry("ship", "run", 0)).toMatchObject({ status: "completed", calls: ["book", "book", "ship"] })
})

it("undoes kept steps and kept items in the order in which they first happened, through two retries", async () => {
  const bench = await makeBench((step) => {
    const [room, seat, car] = ["room", "seat", "car"].map((name) => undoable(step, name))
    const ship = step("ship")
    return () => chain(room(), Node.forEach([1], seat), car(), ship())
  })
  await bench.begin()
  const second = await bench.start("ship")
  await bench.engine().reaches(second, "completed")
  bench.failing.add("ship")
  await bench.engine().reaches(await bench.start("ship", second), "failed")
  expect(bench.steps.calls.filter((call) => call.startsWith("undo"))).toEqual(["undo car", "undo seat", "undo room"])
})

it("says that a question is asked again for coming after an undone step, and not for having changed", async () => {
  const bench = await makeBench((step) => {
    const [lock, charge, ship] = [undoable(step, "lock"), step("charge"), step("ship")]
    const ask = (count) => HumanTask.action.call({ name: "Go on", kind: "confirm", prompt: Node.text`${count} done` })
    return () =>
      Node.steps()
        .step("lock", () => lock())
        .step("all", () => Node.forEach(["a", "b"], (item) => charge(item), { onError: "collect" }))
        .step("count", ({ all }) => Node.compute(all, ({ length }) => length))
        .step("go on", ({ count }) => ask(count))
        .return(() => ship())
  }, "ship")
  await bench.begin()
  await bench.answer("run", true, "ada@example.com")
  await bench.engine().reaches("run", "failed")
  expect(fatesOf(await bench.preview("ship", "run", 0))).toMatchObject({
    lock: "undone",
    [HumanTask.tag]: "after_undone"
  })
})
