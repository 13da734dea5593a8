import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, test } from "vitest"
import { DurableDeferred, Flow, HumanTask, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { flowOf } from "../../test-support/steps.ts"
import { chain, fatesOf, irreversible, makeBench, repeatsOf } from "./test-support/bench.ts"

const ask = (name = "approve", prompt = "Go on?") => HumanTask.action.call({ name, kind: "confirm", prompt })
const waitFor = (name) => WaitFor.action.call({ name })
const line = (step) => {
  const [load, pay, ship, tell] = [step("load"), step("pay", irreversible), step("ship"), step("tell")]
  return () => chain(load(), pay(), ship(), tell())
}

const rowsOf = ({ client }, where) =>
  Promise.all([
    client.run.findMany({ where: where && { no: where.runNo } }),
    client.entry.findMany({ where }),
    client.wait.findMany({ where })
  ])

test("a retry keeps what is upstream, runs the rest, and leaves the first run as it was", async () => {
  const bench = await makeBench(line, "ship")
  const { no: runNo } = await bench.begin()
  const [all, own] = [await rowsOf(bench.world), await rowsOf(bench.world, { runNo })]

  expect(fatesOf(await bench.preview("ship"))).toEqual({ load: "keep", pay: "keep", ship: "chosen", tell: "new" })
  expect(await rowsOf(bench.world)).toEqual(all)
  expect(bench.steps.calls).toEqual(["load", "pay", "ship"])

  expect(await bench.retry("ship")).toMatchObject({ status: "completed", flow: "flow", calls: ["ship", "tell"] })
  expect(await rowsOf(bench.world, { runNo })).toEqual(own)
})

test("a completed run repeats the chosen step and its dependents, and keeps what ran beside them", async () => {
  const bench = await makeBench((step) => {
    const [quote, reads, aside, last] = ["quote", "reads", "aside", "last"].map((name) => step(name))
    const both = (price) => Node.all({ a: reads(price), b: aside() })
    return () => Node.andThen(Node.bindPlanned(quote(), both), last())
  })
  await bench.begin()
  const fates = { quote: "chosen", reads: "dependent", aside: "keep", last: "dependent" }
  expect(fatesOf(await bench.preview("quote"))).toEqual(fates)
  expect((await bench.retry("quote")).calls).toEqual(["quote", "reads", "last"])
})

test("a run that failed in a map is retried from there once the map is mended", async () => {
  const version = (f) => (step) => {
    const [pay, tell] = [step("pay", irreversible), step("tell")]
    return () => Node.andThen(Node.map(pay(), f), tell())
  }
  const bench = await makeBench(version((receipt) => receipt.no.such))
  await bench.begin()
  const map = "root.flow.andThen"
  await expect(bench.start(map)).rejects.toMatchObject({ code: "would_fail" })
  await expect(bench.preview("root.flow")).rejects.toMatchObject({ code: "not_a_step" })
  await bench.deploy(version((receipt) => receipt))
  expect(await bench.retry(map)).toMatchObject({ status: "completed", calls: ["tell"] })
})

test("a step in an arm that the kept results do not take is refused", async () => {
  const bench = await makeBench((step) => {
    const [check, yes, no] = ["check", "yes", "no"].map((name) => step(name))
    // oxlint-disable-next-line unicorn/no-thenable
    return () => Node.branch(check(), { if: () => true, then: () => yes(), else: () => no() })
  })
  await bench.begin()
  await expect(bench.start("no")).rejects.toMatchObject({ code: "not_reached" })
})

test("a step whose record is damaged runs again", async () => {
  const bench = await makeBench(line, "ship")
  await bench.begin()
  await bench.world.client.entry.updateMany({ where: { exit: { contains: '"pay"' } }, data: { exit: "{" } })
  const preview = await bench.preview("ship")
  expect(fatesOf(preview)).toMatchObject({ load: "keep", pay: "damaged" })
  expect(repeatsOf(preview)).toEqual([["pay", "succeeded", "new", true]])
})

describe("failures and joins", () => {
  test("a failure that was recovered from is kept, and one that was not runs again", async () => {
    const code = (step) => {
      const [first, fallback, left, right] = ["first", "fallback", "left", "right"].map((name) => step(name))
      return () => chain(Node.catch(first(), { onFailure: () => fallback() }), Node.all({ a: left(), b: right() }))
    }
    const bench = await makeBench(code, "first", "left", "right")
    await bench.begin()
    const { right, ...fates } = fatesOf(await bench.preview("left"))
    expect(fates).toEqual({ first: "keep", fallback: "keep", left: "chosen" })
    expect(["failed", "unfinished"]).toContain(right)
    expect(await bench.retry("left")).toMatchObject({ status: "completed", calls: ["left", "right"] })
  })

  const racing = (step) => {
    const [prepare, late, finish] = [step("prepare", irreversible), step("late"), step("finish")]
    const members = {
      answer: chain(prepare(), waitFor("go")),
      timeout: chain(Sleep.action.call({ millis: 10 }), late())
    }
    return () => Node.andThen(Node.race(members), finish())
  }
  const timedOut = async () => {
    const bench = await makeBench(racing, "finish")
    await bench.begin()
    await bench.world.advance(10)
    await bench.engine().reaches("run", "failed")
    return bench
  }

  test("a race upstream keeps its verdict, and its loser does not start", async () => {
    const bench = await timedOut()
    expect((await bench.preview("finish")).repeats).toEqual([])
    expect(await bench.retry("finish")).toMatchObject({ status: "completed", calls: ["finish"] })
  })

  test("a race that the chosen step lost is open again", async () => {
    const bench = await timedOut()
    expect(fatesOf(await bench.preview(WaitFor.tag))).toMatchObject({ prepare: "keep", late: "race" })
    const held = bench.steps.hold("late")
    bench.failing.clear()
    const id = await bench.start(WaitFor.tag)
    await held.entered
    await bench.signal(id, "go")
    await bench.engine().reaches(id, "completed")
    expect(bench.keysOf("prepare")).toHaveLength(1)
  })

  test("a quorum keeps the votes that were not chosen", async () => {
    const bench = await makeBench((step) => {
      const [a, b] = [step("a"), step("b")]
      return () => Node.quorum(2, { a: a(), b: b(), c: waitFor("never") })
    })
    await bench.begin()
    expect(await bench.retry("a")).toMatchObject({ status: "completed", calls: ["a"] })
  })
})

describe("rollbacks", () => {
  const booking = (step) => {
    const book = step(
      "book",
      irreversible,
      Flow.withRollback(Effect.succeed("room"), () => Effect.void)
    )
    const [load, confirm, pay] = ["load", "confirm", "pay"].map((name) => step(name))
    return () => chain(load(), book(), confirm(), pay())
  }

  test("a step that was rolled back is not kept, nor is what depended on it", async () => {
    const bench = await makeBench(booking, "pay")
    await bench.begin()
    const preview = await bench.preview("pay")
    expect(fatesOf(preview)).toEqual({ load: "keep", book: "rolled_back", confirm: "dependent", pay: "chosen" })
    expect(repeatsOf(preview)).toEqual([["book", "succeeded", "new", true]])
    expect((await bench.retry("pay")).calls).toEqual(["book", "confirm", "pay"])
  })

  test("a rollback that never fired does not count", async () => {
    const bench = await makeBench(booking)
    await bench.begin()
    expect((await bench.retry("pay")).calls).toEqual(["pay"])
  })
})

describe("waits", () => {
  const approving = (step) => {
    const [quote, pay] = [step("quote"), step("pay")]
    return () => chain(quote(), ask(), pay())
  }
  const approved = async (code = approving) => {
    const bench = await makeBench(code, "pay")
    await bench.begin()
    await bench.answer("run", true, "ann@example.com")
    await bench.engine().reaches("run", "failed")
    bench.failing.clear()
    return bench
  }

  test("a kept answer says who gave it, in a retry of the retry too", async () => {
    const bench = await approved()
    const { id } = await bench.retry("pay")
    const { steps } = await bench.preview("pay", id)
    expect(steps[1]).toMatchObject({ effect: "keep", answeredBy: "ann@example.com" })
  })

  test("a question that depends on the chosen step is asked again", async () => {
    const bench = await approved()
    const id = await bench.start("quote")
    await bench.answer(id, false, "bo@example.com")
    await bench.engine().reaches(id, "completed")
  })

  test("an answer is not kept if new code words the question from a step that has yet to run", async () => {
    const bench = await approved()
    await bench.deploy((step) => {
      const [quote, price, pay] = ["quote", "price", "pay"].map((name) => step(name))
      return () =>
        chain(
          quote(),
          Node.bindPlanned(price(), (amount) => ask("approve", amount)),
          pay()
        )
    })
    expect(fatesOf(await bench.preview("pay"))).toMatchObject({ quote: "keep", [HumanTask.tag]: "changed" })
  })

  test("a signal that was used is waited for again, and one that came early is handed on", async () => {
    const bench = await makeBench((step) => {
      const work = step("work")
      return () => chain(waitFor("used"), work(), waitFor("early"))
    }, "work")
    await bench.begin()
    await bench.signal("run", "early")
    await bench.signal("run", "used")
    await bench.engine().reaches("run", "failed")
    expect((await bench.preview("work")).signals).toEqual(["early"])

    bench.failing.clear()
    const id = await bench.start(WaitFor.tag)
    expect(await bench.engine().rests(id)).toMatchObject({ status: "suspended", waitReason: "event" })
    await bench.signal(id, "used")
    await bench.engine().reaches(id, "completed")
  })

  test("a timer of a cancelled run starts over", async () => {
    const bench = await makeBench(() => () => Sleep.action.call({ millis: 1_000 }))
    const { wakeAt } = await bench.begin()
    await bench.world.advance(400)
    await bench.cancel()
    expect(await bench.engine().rests(await bench.start(Sleep.tag))).toMatchObject({ wakeAt: wakeAt + 400 })
  })

  test("a deferred that a kept step completed is there for a later step", async () => {
    const note = DurableDeferred.make("note", { success: Schema.String })
    const bench = await makeBench((step) => {
      const write = Effect.flatMap(DurableDeferred.token(note), (token) =>
        DurableDeferred.succeed(note, { token, value: "kept" })
      )
      const [writer, reader] = [step("writer", {}, write), step("reader", {}, DurableDeferred.await(note))]
      return () => chain(writer(), Sleep.action.call({ millis: 5 }), reader())
    }, "reader")
    await bench.begin()
    await bench.world.advance(5)
    await bench.engine().reaches("run", "failed")
    expect(await bench.retry("reader")).toMatchObject({ status: "completed", calls: ["reader"] })
  })
})

describe("rounds", () => {
  const relay = (step) => {
    const [first, pay, last] = [step("first", irreversible), step("pay", irreversible), step("last")]
    const second = flowOf(() => chain(pay(), last()), "second")
    const body = () => Node.andThen(first(), second.to({}))
    return [Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, deadline: "1 minute", body })]
  }

  test("a retry from a later round keeps the earlier ones, has a new deadline, and survives a restart", async () => {
    const bench = await makeBench(relay, "last")
    await bench.begin()
    await bench.world.advance("1 hour")
    await bench.deploy(relay)
    const retried = await bench.retry("last")
    expect(retried).toMatchObject({ status: "completed", flow: "flow", round: 1, calls: ["last"] })
    const repeats = repeatsOf(await bench.preview("first", retried.id, 0))
    expect(repeats.map(([action]) => action)).toEqual(["first", "pay"])
  })

  test("a retry from an earlier round asks about the later ones, whose failed steps keep their keys", async () => {
    const bench = await makeBench(relay, "pay")
    await bench.begin()
    expect(repeatsOf(await bench.preview("first", "run", 0))).toEqual([
      ["first", "succeeded", "new", true],
      ["pay", "failed", "uncertain", true]
    ])
    expect((await bench.retry("first", "run", 0)).calls).toEqual(["first", "pay", "last"])
    expect(new Set(bench.keysOf("pay")).size).toBe(1)
  })
})
