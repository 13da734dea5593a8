import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { describe, expect, it } from "vitest"
import { Node } from "../../../plan/index.ts"
import { findBegunUndos } from "../../../store/queries/undos.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { bootLoop, type Code, upTo } from "../loops/test-support/bootLoop.ts"
import { inOrder, irreversible, soldOut, untilSignal } from "./test-support/plans.ts"

const undone = (calls: ReadonlyArray<string>) => calls.filter((call) => call.startsWith("cancel"))

const count = Number(process.env.SIGNALBOX_UNDO_ITEMS ?? 120)

it(`undoes each of ${count} finished items once and newest first, through a kill in the middle`, async () => {
  const world = await makeWorld()
  const code: Code = (step) => {
    const book = step("book", irreversible)
    const cancel = step("cancel", { ...irreversible, idempotencyKey: ({ input }) => String(input) })
    return () =>
      inOrder(
        Node.forEach(upTo(count), (n) => Node.undo(book(n), cancel)),
        soldOut
      )
  }
  const first = await bootLoop(world, code)
  const cutOff = first.hold("cancel 60")
  await first.begin()
  await cutOff.entered
  await first.crash()
  const second = await bootLoop(world, code)
  expect(await second.result()).toEqual(Exit.fail("sold out"))
  const booked = await world.client.entry.findMany({ where: { round: 0, kind: "outcome" }, orderBy: { seq: "desc" } })
  expect([...undone(first.calls).slice(0, -1), ...second.calls]).toEqual(
    booked.map(({ exit }) => `cancel ${JSON.parse(exit!).value}`)
  )
  expect(booked).toHaveLength(count)
})

it("undoes the items before the one that fails, in loops within loops, with what each can see", async () => {
  const engine = await bootLoop(await makeWorld(), (step) => {
    const book = step("book", { does: (n) => (n === 4 ? Effect.fail("full") : Effect.succeed(`R${String(n)}`)) })
    const [trip, cancel] = [step("trip"), step("cancel")]
    const days = [
      [1, 2],
      [3, 4, 5]
    ]
    const one = { concurrency: 1 }
    return () =>
      Node.steps()
        .step("trip", () => trip("T"))
        .step("days", ({ trip }) =>
          Node.forEach(
            days,
            (rooms, day) =>
              Node.forEach(rooms, (n) => Node.undo(book(n), (booking) => cancel([trip, day, n, booking])), one),
            one
          )
        )
        .return(() => null)
  })
  expect(await engine.result()).toEqual(Exit.fail("full"))
  expect(undone(engine.calls)).toEqual(['cancel ["T",1,3,"R3"]', 'cancel ["T",0,2,"R2"]', 'cancel ["T",0,1,"R1"]'])
})

it("undoes a whole loop with a loop over its results", async () => {
  const engine = await bootLoop(await makeWorld(), (step) => {
    const [book, cancel] = [step("book", { does: (n) => Effect.succeed(`R${String(n)}`) }), step("cancel")]
    return () =>
      Node.steps()
        .step("label", () => Node.succeed("all"))
        .step("rooms", ({ label }) =>
          Node.undo(Node.forEach([1, 2], book), (rooms) => Node.forEach(rooms, (room) => cancel([label, room])))
        )
        .return(() => soldOut)
  })
  expect(await engine.result()).toEqual(Exit.fail("sold out"))
  expect(undone(engine.calls)).toEqual(['cancel ["all","R1"]', 'cancel ["all","R2"]'])
})

it("gives an item's undo no other item's values when a deploy has changed the list", async () => {
  const world = await makeWorld()
  const over =
    (list: ReadonlyArray<number>): Code =>
    (step) => {
      const [book, cancel] = [step("book"), step("cancel")]
      return () =>
        inOrder(
          Node.forEach(list, (n) => Node.undo(book(n), () => cancel(n))),
          untilSignal
        )
    }
  const first = await bootLoop(world, over([1, 2]))
  await first.begin()
  await first.rests("run")
  await first.stop()
  const second = await bootLoop(world, over([3, 4]))
  await second.run(second.control.cancel("run", operator))
  await second.reaches("run", "quarantined")
  expect([second.calls, (await world.quarantines("run"))[0].message]).toEqual([
    [],
    expect.stringContaining("same list")
  ])
})

describe("a sealed step with one key", () => {
  const idempotencyKey = () => "rate"

  it("is undone for each node that shares it, newest first and by its name", async () => {
    const world = await makeWorld()
    const engine = await bootLoop(world, (step) => {
      const [quote, cancel] = [step("quote", { idempotencyKey }), step("cancel")]
      const quoted = (label: unknown) => Node.undo(quote("EUR"), () => cancel(label))
      return () => inOrder(quoted("a"), quoted("b"), Node.forEach([0, 1], quoted, { concurrency: 1 }), soldOut)
    })
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(engine.calls).toEqual(["quote EUR", "cancel 1", "cancel 0", "cancel b", "cancel a"])
    const undos = await findBegunUndos(world.client, await world.runRow("run"))
    expect(undos.map(({ action }) => action)).toEqual(["quote", "quote", "quote", "quote"])
  })

  it("is undone only in the items where it succeeded", async () => {
    const engine = await bootLoop(await makeWorld(), (step) => {
      let tries = 0
      const does = () => (tries++ === 0 ? Effect.fail("busy") : Effect.succeed("Q"))
      const [quote, cancel] = [step("quote", { idempotencyKey, does }), step("cancel")]
      const item = (n: unknown) => Node.undo(quote("EUR"), (result) => cancel([n, result]))
      return () => inOrder(Node.forEach([0, 1], item, { concurrency: 1, onError: "collect" }), soldOut)
    })
    expect(await engine.result()).toEqual(Exit.fail("sold out"))
    expect(undone(engine.calls)).toEqual(['cancel [1,"Q"]'])
  })
})
