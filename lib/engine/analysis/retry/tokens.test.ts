import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { DurableDeferred } from "../../../flow/index.ts"
import { chain, makeBench } from "./test-support/bench.ts"

const Scanned = DurableDeferred.make("scanned", { success: Schema.Boolean })

const scanning = async (broken) => {
  const tokens = []
  const bench = await makeBench((step) => {
    const handOut = Effect.map(DurableDeferred.token(Scanned), (token) => tokens.push(token))
    const [submit, check] = [step("submit", {}, handOut), step("check")]
    const [wait, file] = [step("wait", {}, DurableDeferred.await(Scanned)), step("file")]
    return () => chain(submit(), check(), wait(), file())
  }, broken)
  await bench.begin()
  const callBack = (token = tokens[0]) =>
    bench.engine().run(Effect.catch(DurableDeferred.succeed(Scanned, { token, value: true }), Effect.succeed))
  return { bench, callBack }
}

test("a token of a run that has been retried is refused, with the token of its latest retry", async () => {
  const { bench, callBack } = await scanning("check")
  const first = await bench.start("check")
  await bench.engine().reaches(first, "failed")
  bench.failing.clear()
  const second = await bench.start("check", first)
  await bench.engine().reaches(second, "suspended")

  const refusal = await callBack()
  expect(refusal).toMatchObject({ code: "run_retried", message: expect.stringContaining(second) })
  expect(await callBack(refusal.retryToken)).toBeUndefined()
  await bench.engine().reaches(second, "completed")
})

test("a callback that is sent again is not refused, if the retry has kept the first", async () => {
  const { bench, callBack } = await scanning("file")
  await callBack()
  await bench.engine().reaches("run", "failed")
  expect(await bench.retry("file")).toMatchObject({ status: "completed" })
  expect(await callBack()).toBeUndefined()
})

test("a callback that comes between a failure and its retry reaches the retry", async () => {
  const { bench, callBack } = await scanning("check")
  expect(await callBack()).toBeUndefined()
  expect(await bench.retry("check")).toMatchObject({ status: "completed" })
})

test("a retry that gives out the token again does not take the reply to the earlier request", async () => {
  const { bench, callBack } = await scanning("check")
  await callBack()
  bench.failing.clear()
  await bench.engine().reaches(await bench.start("submit"), "suspended")
})
