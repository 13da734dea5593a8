import { describe, expect, test } from "vitest"
import { DurableClock, Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { flowOf } from "../../test-support/steps.ts"
import { chain, fatesOf, irreversible, makeBench } from "./test-support/bench.ts"

const undoing = (tried, arm) => Node.catch(tried, { onFailure: (error) => Node.andThen(arm, Node.fail(error)) })
const actionsOf = (steps) => steps.map(({ action }) => action)
const askedOf = ({ doubts, recoveries }) => [actionsOf(doubts), actionsOf(recoveries)]

/** A run whose `train` has failed. `build` gives a flow's body, or a flow with further layers. */
const failed = async (build, ...alsoBroken) => {
  const code = (step) => {
    const [room, cancel] = [step("room", irreversible), step("cancel", irreversible)]
    const [train, mail, look] = ["train", "mail", "look"].map((name) => step(name))
    return build({ room, cancel, train, mail, look, step })
  }
  const bench = await makeBench(code, "train", ...alsoBroken)
  await bench.begin()
  return bench
}
const ended = async (...given) => {
  const bench = await failed(...given)
  await bench.engine().reaches("run", "failed", "completed")
  return bench
}

const trip =
  ({ room, cancel, train, mail, look }) =>
  () =>
    chain(look(), room(), mail(), undoing(train(), cancel("order-1")))

describe("a retry that goes back to before the arm of a catch", () => {
  test("does not start until each finished step has one answer, and keeps those that stand", async () => {
    const bench = await ended(trip)
    const preview = await bench.preview("train")
    expect(askedOf(preview)).toEqual([["look", "room", "mail"], ["cancel"]])
    const ids = preview.doubts.map(({ id }) => id)
    const request = { state: preview.state, consent: preview.repeats.map(({ id }) => id) }
    for (const stands of [undefined, ids.slice(1)]) {
      await expect(bench.send("train", { ...request, stands })).rejects.toMatchObject({ code: "doubt_unanswered" })
    }
    await expect(bench.send("train", { ...request, undone: ids })).rejects.toMatchObject({ code: "run_moved" })
    await expect(bench.preview("train", "run", 0, ["other"])).rejects.toMatchObject({ code: "unknown_doubt" })
    const { state } = await bench.preview("train", "run", 0, [ids[2]])
    await expect(bench.send("train", { ...request, state, undone: [ids[2]], stands: ids })).rejects.toMatchObject({
      code: "doubt_unanswered"
    })
    expect(await bench.retry("train")).toMatchObject({ status: "completed", calls: ["train"] })
  })

  test("runs a step that was undone again, under a new key and with what depends on it, and audits that", async () => {
    const bench = await ended(trip)
    const [, room] = (await bench.preview("train")).doubts
    const preview = await bench.preview("train", "run", 0, [room.id])
    expect(fatesOf(preview)).toMatchObject({ look: "keep", room: "undone", mail: "dependent", train: "chosen" })
    expect(actionsOf(preview.doubts)).toEqual(["look", "room"])
    expect((await bench.retry("train", "run", 0, ["room"])).calls).toEqual(["room", "mail", "train"])
    expect(new Set(bench.keysOf("room")).size).toBe(2)
    const { detail } = await bench.world.client.audit.findFirstOrThrow({ where: { action: "retry_from" } })
    expect(JSON.parse(detail).doubts).toMatchObject([{ stands: true }, { action: "room", stands: false }])
  })

  test.each([
    [
      "reads the booking",
      (s) => Node.bindPlanned(s.room(), (booked) => undoing(s.train(), s.cancel({ booked }))),
      "cancel"
    ],
    ["guards the booking too", (s) => undoing(chain(s.room(), s.train()), s.cancel()), "cancel"],
    ["is a child", (s) => chain(s.room(), undoing(s.train(), flowOf(() => s.cancel(), "undo").child({}))), "undo"],
    [
      "is an inline flow",
      (s) => chain(s.room(), undoing(s.train(), flowOf(() => s.cancel(), "undo").call({}))),
      "cancel"
    ],
    ["is the outer of two", (s) => undoing(chain(s.room(), undoing(s.train(), Node.succeed(1))), s.cancel()), "cancel"],
    ["recovers", (s) => chain(s.room(), Node.catch(s.train(), { onFailure: () => s.cancel() })), "cancel"],
    [
      "hands off",
      (s) => chain(s.room(), Node.catch(s.train(), { onFailure: () => flowOf(() => s.cancel(), "undo").to({}) })),
      "undo"
    ]
  ])("asks about an arm that %s", async (_, body, undoer) => {
    const bench = await ended((steps) => () => body(steps))
    expect(askedOf(await bench.preview("train", "run", 0))).toEqual([["room"], [undoer]])
    expect((await bench.retry("train", "run", 0, ["room"])).calls).toEqual(["room", "train"])
  })

  test("asks about an arm that failed, and one that was cut off", async () => {
    const broken = await ended(trip, "cancel")
    expect(askedOf(await broken.preview("train"))[1]).toEqual(["cancel"])
    const cut = await failed(({ room, train, step }) => {
      const cancel = step("cancel", {}, DurableClock.sleep({ name: "slow", duration: "1 day" }))
      return () => chain(room(), undoing(train(), cancel()))
    })
    await cut.cancel()
    expect(askedOf(await cut.preview("train"))).toEqual([["room"], ["cancel"]])
  })

  test("asks about a kept child, and about an arm inside a child that runs again", async () => {
    const bench = await ended(({ room, train, cancel }) => {
      const [stay, travel] = [flowOf(() => room(), "stay"), flowOf(() => undoing(train(), cancel()), "travel")]
      return () => chain(stay.child({}), travel.child({}))
    })
    expect(askedOf(await bench.preview("travel"))).toEqual([["stay"], ["cancel"]])
    expect((await bench.retry("travel", "run", 0, ["stay"])).calls).toEqual(["room", "train"])
  })

  test("asks, when a child is retried by itself, about the arm of its parent", async () => {
    const bench = await ended(({ room, train, cancel }) => {
      const child = flowOf(() => chain(room(), train()), "child")
      return [flowOf(() => undoing(child.child({}), cancel())), Interpreter.layer(child)]
    })
    const { id } = await bench.world.client.run.findFirstOrThrow({ where: { flow: "child" } })
    expect(askedOf(await bench.preview("train", id))).toEqual([["room"], ["cancel"]])
  })

  test("goes back to an earlier round for a step that was undone there", async () => {
    const bench = await ended(({ look, room, train, cancel }) => {
      const next = flowOf(() => undoing(train(), cancel()), "next")
      return () => chain(look(), room(), next.to({}))
    })
    const preview = await bench.preview("train", "run", 1)
    expect(askedOf(preview)).toEqual([["look", "room"], ["cancel"]])
    const back = await bench.preview("train", "run", 1, [preview.doubts[1].id])
    expect([back.round, fatesOf(back), askedOf(back)]).toEqual([0, { look: "keep", room: "undone" }, askedOf(preview)])
    expect(await bench.retry("train", "run", 1, ["room"])).toMatchObject({
      status: "completed",
      calls: ["room", "train"]
    })
  })

  test("asks in a retry of a retry that kept the arm, or was cancelled before it came to it again", async () => {
    const bench = await ended(
      ({ room, train, cancel, mail }) =>
        () =>
          chain(room(), undoing(train(), chain(cancel(), mail()))),
      "mail"
    )
    expect((await bench.preview("mail")).doubts).toEqual([])
    const second = await bench.retry("mail")
    expect(askedOf(await bench.preview("train", second.id))).toEqual([["room"], ["cancel", "mail"]])

    const waiting = await failed(
      ({ room, train, cancel }) =>
        () =>
          chain(room(), undoing(train(), chain(WaitFor.action.call({ name: "go" }), cancel())))
    )
    await waiting.signal("run", "go")
    await waiting.engine().reaches("run", "completed", "failed")
    waiting.failing.clear()
    const id = await waiting.start("system/wait-for")
    await waiting.engine().rests(id)
    await waiting.cancel(id)
    expect(askedOf(await waiting.preview("train", id))).toEqual([["room"], ["cancel"]])
  })
})

test.each([
  ["has no catch", (s) => chain(s.room(), s.train())],
  ["has an arm with no step", (s) => chain(s.room(), undoing(s.train(), Node.succeed(1)))],
  ["never took its arm", (s) => chain(s.room(), s.train(), undoing(s.mail(), s.cancel()))],
  ["keeps the arm", (s) => chain(s.room(), Node.catch(Node.fail(1), { onFailure: () => s.cancel() }), s.train())],
  ["keeps nothing", (s) => undoing(s.train(), s.cancel())]
])("a retry that %s asks nothing", async (_, body) => {
  const bench = await ended((steps) => () => body(steps))
  expect(askedOf(await bench.preview("train"))).toEqual([[], []])
})
