import { expect, test } from "vitest"
import { consequencesOf } from "./forecastWords.ts"

const step = (name, more = {}) => ({ kind: "action", name, tier: "sealed", when: "next", ...more })
const told = (steps, more = {}) => consequencesOf({ known: true, steps, ending: "open", hasDependents: false, ...more })
const texts = (steps) => told(steps).lines.map(({ text }) => text)

test("steps say when they follow and whether they can be undone, and equal ones are counted", () => {
  const pay = step("refund/pay-refund", { tier: "irreversible" })
  expect(texts([pay, pay, { ...pay, when: "maybe" }, step("audit", { kind: "flow", when: "later" })])).toEqual([
    "Pay refund (2 times), which cannot be undone",
    "Possibly: Pay refund, which cannot be undone",
    "Later: Audit, whose steps cannot be known yet"
  ])
})

test("a long list is cut short, but never at the cost of an irreversible step", () => {
  const checks = Array.from({ length: 20 }, (_, n) => step(`check-${n}`))
  expect(texts([...checks, step("publish", { tier: "irreversible" })]).slice(5)).toEqual([
    "Check 5",
    "Publish, which cannot be undone",
    "And 14 other steps"
  ])
})

test("what cannot be known is said", () => {
  expect(told([], { ending: "completes", hasDependents: true }).closing).toMatch(/complete.*Another run waits/)
  expect(consequencesOf({ known: false, reason: "The run is quarantined." })).toEqual({
    lines: [{ text: "This cannot be known in advance", weight: "unknown" }],
    closing: "The run is quarantined."
  })
})
