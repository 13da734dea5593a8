import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { flowOf, makeSteps } from "../engine/test-support/steps.ts"
import { DurableClock, Flow, HumanTask, RetryPolicy, Sleep, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { open } from "./test-support/open.ts"

const day = 86_400_000
const now = new Date(0)

const makeDiary = () => {
  const diary: Array<[string, number]> = []
  const note = (what: string) => Effect.map(Clock.currentTimeMillis, (time) => void diary.push([what, time]))
  return { diary, note }
}

it("fires each timer, retry and deadline of a month in order, at its own time", async () => {
  const { diary, note } = makeDiary()
  const { step, layer } = makeSteps()
  const noting = (name: string) => step(name, {}, note(name))
  const retryPolicy = RetryPolicy.make({ initialMs: 1_000, factor: 1_000, maxMs: 10 * day, maxAttempts: 4 })
  const flaky = step("flaky", { retryPolicy }, Effect.andThen(note("try"), Effect.fail("busy")))
  const nap = step("nap", {}, Effect.andThen(DurableClock.sleep({ name: "nap", duration: 30_000 }), note("napped")))
  const [first, second, unanswered] = ["first", "second", "unanswered"].map(noting)
  const ask = HumanTask.action.call({ name: "Q", kind: "confirm", prompt: "?", timeoutMs: 7 * day })
  const sleep = Sleep.action.call({ millis: 6 * day })
  const flow = Flow.make("month", {
    payload: {},
    success: Schema.Any,
    error: Schema.Any,
    deadline: "20 days",
    body: () =>
      Node.all({
        sleeps: sleep.pipe(Node.andThen(first!()), Node.andThen(sleep), Node.andThen(second!())),
        retries: Node.catch(flaky(), { onFailure: () => Node.succeed(null) }),
        question: Node.catch(ask, { onFailure: () => unanswered!() }),
        nap: nap(),
        never: WaitFor.action.call({ name: "never" })
      })
  })
  const engine = await open(layer(flow), { now })
  const run = await engine.start(flow, {})

  await engine.skip(20 * day - 1)
  expect(diary).toEqual([
    ["try", 0],
    ["try", 1_000],
    ["napped", 30_000],
    ["try", 1_001_000],
    ["first", 6 * day],
    ["unanswered", 7 * day],
    ["try", 10 * day + 1_001_000],
    ["second", 12 * day]
  ])
  expect(await run.status()).toBe("suspended")
  await engine.skip("10 days")
  await expect(run.result()).rejects.toBeInstanceOf(Flow.DeadlineExceeded)
  expect(engine.now()).toEqual(new Date(30 * day - 1))
})

it("gives a retry the same jitter every time", async () => {
  const timesOfTries = async () => {
    const { diary, note } = makeDiary()
    const { step, layer } = makeSteps()
    const retryPolicy = RetryPolicy.make({ initialMs: 3_000, factor: 2, maxMs: day, maxAttempts: 4, jitterRatio: 0.5 })
    const flow = flowOf(step("flaky", { retryPolicy }, Effect.andThen(note("try"), Effect.fail("busy"))).bind(null, 0))
    const engine = await open(layer(flow), { now })
    await engine.start(flow, {})
    await engine.skip("100000 weeks")
    return diary.map(([, time]) => time)
  }
  const times = await timesOfTries()
  expect(times).toHaveLength(4)
  expect(times).not.toEqual([0, 3_000, 9_000, 21_000])
  expect(await timesOfTries()).toEqual(times)
})

it("fires late what fell due while no engine ran, and takes calls in the order in which they were made", async () => {
  const { diary, note } = makeDiary()
  const { step, layer } = makeSteps()
  const woke = step("woke", {}, note("woke"))
  const flow = flowOf(() => Node.andThen(Sleep.action.call({ millis: day }), woke()))
  const engine = await open(layer(flow), { now })
  await Promise.all([engine.start(flow, {}), engine.skip(5), engine.restart({ downtime: "2 days" })])
  expect(diary).toEqual([["woke", 2 * day + 5]])
})

it.each(["a while", -1, Infinity, Number.NaN])("refuses to skip %s", async (duration) => {
  const engine = await open(makeSteps().layer(), { now })
  await expect(engine.skip(duration as number)).rejects.toThrow("The time to skip must be a finite duration")
  expect(engine.now()).toEqual(now)
})
