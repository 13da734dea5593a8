import { describe, expect, it } from "vitest"
import { simulate } from "./test-support/simulate.ts"

const seeds = (first, count) => Array.from({ length: count }, (_, offset) => first + offset)

// A sample. `.ci/run` plays many more.
describe("random plans keep the promise", () => {
  it("with a crash at every commit in turn", async () => {
    expect((await simulate(seeds(0, 10))).crashes).toBeGreaterThan(100)
  })

  it.each([
    ["a join waits for a child, and crashes have made both runs suspects", 392],
    ["a harmless deploy finds the same call cut off in a child", 617],
    ["one item of a loop finds the files that a crash left of another", 122]
  ])("where %s", async (_, seed) => {
    expect((await simulate([seed])).crashes).toBeGreaterThan(10)
  })

  it("with each crash in a trial of its own", async () => {
    expect((await simulate(seeds(200, 2), { apart: true })).crashes).toBeGreaterThan(10)
  })
})
