import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, test } from "vitest"
import { type Evidence, violations } from "./test-support/check.ts"
import { runKills } from "./test-support/kills.ts"
import { cutOff, effectsOf } from "./test-support/outside.ts"

const directory = mkdtempSync(join(tmpdir(), "signalbox-"))
let trial: Awaited<ReturnType<typeof runKills>>

beforeAll(async () => {
  trial = await runKills({ kills: 5, seed: 1, directory })
}, 300_000)

afterAll(() => rmSync(directory, { recursive: true }))

test("five kills of a loaded server lose nothing and double nothing", () => {
  expect(violations(trial.evidence)).toEqual([])
  expect(cutOff(trial.evidence.lines)).toBeGreaterThan(0)
})

describe("the checker, given the same evidence with one thing wrong", () => {
  const again = (step: string, changes = {}) => {
    return ({ lines }: Evidence, order: string) => {
      const [line] = effectsOf(lines, order, step)
      return { lines: lines.toSpliced(lines.indexOf(line), 0, { ...line, ...changes }) }
    }
  }
  const result = (changes: object) => {
    return ({ results }: Evidence, order: string) => ({
      results: { ...results, [order]: { ...results[order], ...changes } }
    })
  }

  test.each<[string, (evidence: Evidence, order: string) => Partial<Evidence>]>([
    ["its acknowledged start is lost", ({ started }) => ({ started: [...started, "another"] })],
    ["its acknowledged answer is lost", result({ answer: "another" })],
    ["it is suspended", ({ runs }) => ({ runs: runs.with(0, { ...runs[0], status: "suspended" }) })],
    ["charge happened 2 times", again("charge")],
    [
      "close never happened",
      ({ lines }, order) => ({ lines: lines.filter((line) => line.order !== order || line.step !== "close") })
    ],
    ["ship has the wrong receipt", result({ ship: "another" })],
    ["notify carried 2 invocation keys", again("notify", { key: "another" })],
    ["quote ran after draft began", ({ lines }, order) => ({ lines: [...lines, effectsOf(lines, order, "quote")[0]] })],
    ["draft was not undone", result({ draft: "twice" })],
    ["there is no such run", again("quote", { order: "another" })],
    ["The database is damaged", () => ({ integrity: "Page 7 is never used" })]
  ])("says: %s", (words, spoil) => {
    const { evidence } = trial
    const spoilt = { ...evidence, ...spoil(evidence, evidence.answered[0].order) }
    expect(violations(spoilt)).toEqual([expect.stringContaining(words)])
  })
})
