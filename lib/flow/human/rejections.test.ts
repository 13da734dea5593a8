import { expect, it } from "vitest"
import { clip, retain } from "./rejections.ts"

it("cuts a long text with a marker, and never through a character", () => {
  expect(clip("x".repeat(512))).toBe("x".repeat(512))
  expect(clip("x".repeat(513))).toMatch(/^x{497}\.\.\. \[truncated\]$/)
  expect(clip("😀".repeat(300))).toBe(`${"😀".repeat(248)}... [truncated]`)
})

it("keeps every rejection that fits, and counts the rest", () => {
  const reasons = Array.from({ length: 1_000 }, (_, index) => String(index).padEnd(512))
  expect(retain(reasons.slice(0, 16))).toEqual(reasons.slice(0, 16))
  expect(retain(reasons)).toEqual([...reasons.slice(0, 15), "985 further rejections omitted"])
})
