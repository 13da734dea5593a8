import { describe, expect, it } from "vitest"
import { simulate } from "./test-support/simulation/simulate.ts"

const seeds = (first) => Array.from({ length: 10 }, (_, offset) => first + offset)

describe("random plans keep the promise", () => {
  it.each(Array.from({ length: 20 }, (_, group) => group * 10))(
    "with a crash at every commit in turn, from seed %i",
    async (first) => {
      expect((await simulate(seeds(first))).crashes).toBeGreaterThan(100)
    }
  )

  it("with each crash in a trial of its own", async () => {
    expect((await simulate(seeds(200), { apart: true })).crashes).toBeGreaterThan(100)
  })
})
