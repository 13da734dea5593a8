import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import * as Stall from "./Stall.ts"

/** The signal that stalled in each round. The state travels as JSON, as it does in a payload. */
const signals = (rounds: number, ...observations: Array<Stall.Observation>) => {
  let carried = Stall.initial
  return observations.map((observation) => {
    const { state, stalled } = Stall.observe(Stall.policy({ rounds }), carried, observation)
    carried = Schema.decodeUnknownSync(Stall.State)(JSON.parse(JSON.stringify(state)))
    return stalled?.signal ?? "-"
  })
}

it("stops by default, and needs at least two rounds", () => {
  expect(Stall.policy({ rounds: 2 })).toEqual({ rounds: 2, on: "stop" })
  for (const rounds of [1, 2.5, NaN]) expect(() => Stall.policy({ rounds })).toThrow(RangeError)
  expect(() => Stall.policy({ rounds: 2, on: "wait" as never })).toThrow(RangeError)
})

it("gives a verdict with the count and the policy's response", () => {
  const state = { ...Stall.initial, tree: { key: "a", rounds: 1 } }
  expect(Stall.observe(Stall.policy({ rounds: 2, on: "park" }), state, { tree: "a" })).toEqual({
    state: { tree: { key: "a", rounds: 2 }, checks: null, output: null },
    stalled: { _tag: "Stalled", signal: "tree", rounds: 2, on: "park" }
  })
})

it("counts again when a signal changes or is absent", () => {
  const [a, b] = [{ tree: "a" }, { tree: "b" }]
  expect(signals(3, a, a, b, b, {}, b, b, b).join("")).toBe("-------tree")
})

it("ignores the order of checks, and never stalls on none", () => {
  expect(signals(2, { checks: ["a", "b"] }, { checks: ["b", "a"] })).toEqual(["-", "checks"])
  expect(signals(2, { checks: [] }, { checks: [] })).toEqual(["-", "-"])
})

it("compares outputs canonically, and not at all without such a form", () => {
  expect(signals(2, { output: { a: 1, b: 2 } }, { output: { b: 2, a: 1 } })).toEqual(["-", "output"])
  expect(signals(2, { output: NaN }, { output: NaN })).toEqual(["-", "-"])
})

it("prefers the tree to checks, and checks to output", () => {
  const all = { tree: "a", checks: ["a"], output: null }
  expect(signals(2, all, all, { ...all, tree: "b" }, { output: null })).toEqual(["-", "tree", "checks", "output"])
})
