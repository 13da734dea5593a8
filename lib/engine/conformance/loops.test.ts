import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Flow, Graph } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { operator } from "../test-support/world.ts"
import { launch, pay, resultOf, signalled, step } from "./test-support/stage.ts"

const counting = (options = {}) =>
  Flow.loop("count", {
    payload: { to: Schema.Int, turn: Schema.Int, seen: Schema.Array(Schema.Json) },
    defaults: { turn: 1, seen: [] },
    success: Schema.Json,
    error: Schema.String,
    ...options,
    body: ({ to, turn, seen }, { again, done }) =>
      Node.steps()
        .step("got", () => pay(`turn ${turn}`, turn))
        .step("isLast", ({ got }) => Node.compute(got, (real) => real >= to))
        .return(({ got, isLast }) =>
          Node.when(
            isLast,
            () => done([...seen, got]),
            () => again({ turn: turn + 1, seen: [...seen, got] })
          )
        )
  })

describe("Flow.loop", () => {
  it("begins with its defaults, and keeps the fields that a round does not change", async () => {
    expect(await resultOf(counting(), { to: 3 })).toEqual({ value: [1, 2, 3] })
  })

  it.each([
    ["a step's result", (again) => Node.bindPlanned(step("next", { turn: 2 }), again), { total: 50, note: "kept" }],
    [
      "a planned field",
      (again) => Node.bindPlanned(step("next", 2), (turn) => again({ turn })),
      { total: 50, note: "kept" }
    ],
    ["undefined", (again) => again({ turn: 2, total: undefined, note: undefined }), { total: 50 }]
  ])("does not reset a field to its default when it goes round with %s", async (_, next, kept) => {
    const flow = Flow.loop("state", {
      payload: { turn: Schema.Int, total: Schema.Int, note: Schema.optionalKey(Schema.String) },
      defaults: { turn: 1, total: 0 },
      success: Schema.Json,
      body: (state, { again, done }) => (state.turn === 1 ? next(again) : done(state))
    })
    expect(await resultOf(flow, { total: 50, note: "kept" })).toEqual({ value: { turn: 2, ...kept } })
  })

  it("takes its defaults for a payload that comes as JSON", async () => {
    const run = await launch(counting(), { to: 1 })
    const id = await run.engine.run(run.engine.control.start({ flow: "count", payload: { to: 2 } }, operator))
    await run.engine.reaches(id, "completed")
    expect(await run.outcome(run.flow.execute({ to: 2 }, { executionId: id }))).toEqual({ value: [1, 2] })
  })

  it.each(["call", "child"])("gives its result to the flow that starts it with %s", async (way) => {
    const Count = counting()
    const plan = Node.steps()
      .step("counted", () => Count[way]({ to: 2 }))
      .return(({ counted }) => step("after", counted))
    expect(await resultOf(plan)).toEqual({ value: [1, 2] })
  })

  it("runs for each item of a list", async () => {
    const Count = counting()
    const counted = Node.forEach([1, 2], (to) =>
      Node.steps()
        .step("seen", () => Count.call({ to }))
        .return(({ seen }) => Node.text`${seen.length} of ${to}`)
    )
    expect(await resultOf(counted)).toEqual({ value: ["1 of 1", "2 of 2"] })
  })

  it("stops at maxRounds, also when another flow hands off to it", async () => {
    const Count = counting({ maxRounds: 2 })
    for (const run of [await launch(Count, { to: 9 }), await launch(Count.to({ to: 9 }))]) {
      expect([(await run.result()).defect.message, run.calls]).toEqual([
        expect.stringMatching(/more than/),
        ["turn 1", "turn 2"]
      ])
    }
  })

  it("goes round again from a step in the middle, and from where it was after a crash", async () => {
    const Mailbox = Flow.loop("mailbox", {
      payload: { last: Schema.Json },
      success: Schema.Json,
      error: Schema.Any,
      body: ({ last }, { again, done }) =>
        Node.steps()
          .step("skip", () => Node.when(last === null, () => again({ last: "first" })))
          .step("letter", () => signalled("go"))
          .return(({ letter }) => done([last, letter]))
    })
    const run = await launch(Mailbox, { last: null })
    await run.rests()
    await run.restart()
    await run.signal("go", "second")
    expect(await run.result()).toEqual({ value: ["first", "second"] })
  })

  it("takes its two endings as the arms of a Node.when, and a default that JSON writes otherwise", async () => {
    const Once = Flow.loop("once", {
      payload: { since: Schema.Date },
      defaults: { since: new Date(0) },
      body: ({ since }, { again, done }) => Node.when(Node.succeed(since.getTime() === 0), again, done),
      maxRounds: 2
    })
    expect((await resultOf(Once)).defect).toMatchObject({ maxRounds: 2 })
  })

  it("refuses a field that its payload does not have, and a default that does not fit", () => {
    const Typo = Flow.loop("typo", { payload: { turn: Schema.Int }, body: (_, { again }) => again({ tunr: 1 }) })
    expect(() => Graph.build(Typo, { turn: 0 })).toThrow(/"tunr", which is not a field/)
    expect(() => counting({ defaults: { tunr: 1 } })).toThrow(/"tunr", which is not a field/)
    expect(() => counting({ defaults: { turn: "one" } })).toThrow(/does not fit/)
  })

  it("refuses a round that tests a placeholder", () => {
    const Testing = Flow.loop("testing", {
      payload: {},
      body: (_, { again, done }) =>
        Node.steps()
          .step("more", () => step("ask"))
          .return(({ more }) => (more ? again() : done()))
    })
    expect(() => Graph.build(Testing)).toThrow(/Node\.when/)
  })
})
