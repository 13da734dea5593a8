import { expect, it } from "vitest"
import * as Effects from "./Effects.ts"

const envelope = Effects.make({ reads: ["b", "a", "b"], writes: ["out/**"], mode: "hermetic", onConflict: "fail" })

it("sorts paths and drops repeats", () => {
  expect(envelope).toStrictEqual({ reads: ["a", "b"], writes: ["out/**"], mode: "hermetic", onConflict: "fail" })
})

it("refuses an unknown mode, and a string in place of a list", () => {
  expect(() => Effects.make({ ...envelope, mode: "loose" as never })).toThrow(/mode/)
  expect(() => Effects.make({ ...envelope, reads: "src/**" })).toThrow(/list of paths/)
})

it.each([
  ["a/b", "a/b", true],
  ["a", "a/b", false],
  ["*", "a/b", true],
  ["**", "a/b", true],
  ["src/a*", "src/abc/d", true],
  ["src/**", "src/a/b", true],
  ["src/**", "src/*.ts", true],
  ["src/**", "srcs/a", false],
  ["src/a/**", "src/**", false],
  ["src/**", "src/../secret", false],
  ["**", "./a", false],
  ["..", "..", false],
  ["**", ".env", true]
])("says whether %s covers %s: %s", (grant, path, covered) => {
  expect(Effects.covers(grant, path)).toBe(covered)
})

it("reports each way in which a claim is wider, and none that is narrower", () => {
  const limited = { ...envelope, tier: "compensable" } as const
  const claim = { reads: ["a", "c"], writes: ["a"], mode: "expected", tier: "irreversible" } as const
  expect(Effects.violations(limited, claim)).toMatchObject([
    { code: "effect_outside_envelope", paths: ["c", "a"] },
    { code: "effect_mode_widening" },
    { code: "effect_tier_widening" }
  ])
  expect(Effects.violations({ ...limited, mode: "expected" }, { ...envelope, tier: "sealed" })).toEqual([])
  expect(Effects.violations(envelope, { tier: "irreversible" })).toEqual([])
})
