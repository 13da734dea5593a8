import { expect, test } from "vitest"
import { scaleOf } from "./scale.ts"

const threeDays = 3 * 86_400_000
const moments = [1_000, 1_005, 1_005 + threeDays, 1_010 + threeDays]

test("a 5 ms step and a 3-day wait both get room, and the wait is the longer", () => {
  const { at, squeezed } = scaleOf(moments, false)
  const [step, wait] = [at(moments[1]) - at(moments[0]), at(moments[2]) - at(moments[1])]
  expect(step).toBeGreaterThan(0.05)
  expect(wait).toBeGreaterThan(5 * step)
  expect(squeezed).toEqual([[moments[1], moments[2]]])
})

test("the true scale is in proportion", () => {
  expect([0, 250, 1_000].map(scaleOf([1_000, 0, 250], true).at)).toEqual([0, 0.25, 1])
})

test("spans that all took no time have one tick", () => {
  const { at, ticks } = scaleOf([7, 7], false)
  expect([at(7), ticks]).toEqual([0, [7]])
})
