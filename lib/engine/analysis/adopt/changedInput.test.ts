import * as fc from "fast-check"
import { expect, test } from "vitest"
import { makeWorld, operator } from "../../test-support/world.ts"
import { makeSketcher, makeWorkshop } from "./test-support/sketches.ts"

const seed = Number(process.env.ADOPTION_SEED ?? 7)
const cases = Number(process.env.ADOPTION_CASES ?? 20)

const call = (action, n, reads = false) => ({ is: "call", action, n, reads })
const payment = call("pay", 1)
const dearer = call("pay", 2)

/** Puts something before, after or beside a random part of a plan. */
const insert = (dice, sketch, part) => {
  if (!sketch.parts || dice(3) === 0) {
    return { is: dice(2) === 0 ? "then" : "all", parts: dice(2) === 0 ? [part, sketch] : [sketch, part] }
  }
  const at = dice(sketch.parts.length)
  return { ...sketch, parts: sketch.parts.with(at, insert(dice, sketch.parts[at], part)) }
}

const raised = (sketch) =>
  sketch === payment ? dearer : sketch.parts ? { ...sketch, parts: sketch.parts.map(raised) } : sketch

test(`whatever else is edited, a payment whose input has changed is put to a person (seed ${seed})`, async () => {
  const all = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: cases }).map((stream, n) => {
    const dice = (bound) => stream.next().value % bound
    const { plan, edit } = makeSketcher(dice)
    const before = { is: dice(2) === 0 ? "then" : "all", parts: [payment, plan()] }
    const fee = { is: "bind", parts: [call("read", 3), call("pay", 4, true)] }
    return { id: `case-${n}`, before, after: edit(insert(dice, raised(before), fee), true) }
  })
  const world = await makeWorld()
  const layerOf = makeWorkshop([])
  const start = (version) => world.start(layerOf(new Map(all.map((made) => [made.id, made[version]]))))
  const first = await start("before")
  for (const { id } of all) await first.run(first.control.start({ flow: id, payload: {}, id }, operator))
  await first.until(async () => !(await world.client.run.count({ where: { status: { in: ["pending", "running"] } } })))
  await first.stop()

  const { run, control } = await start("after")
  const parked = await world.client.run.findMany({ where: { parentNo: null, status: "suspended" } })
  expect(parked.length).toBeGreaterThan(cases / 2)
  for (const { id } of parked) {
    const { steps } = await run(control.adoptions.preview(id, {}))
    const { fate, needsConsent, repeatedBy } = steps.find(({ record }) => record?.input.includes("[1,null]"))
    if (fate !== "undecided") expect([fate, needsConsent, repeatedBy.length > 0], id).toEqual(["left", true, true])
  }
})
