import { expect, it } from "vitest"
import { callbackDigest, capture } from "./callback.ts"

const scale = (captures: { by: number; unit?: string }) =>
  capture(captures, function (value: number) {
    return value * this.by
  })

it("binds the captures as this, frozen at every depth", () => {
  const captures = { by: 3, limits: { max: [1] } }
  expect(scale(captures)(2)).toBe(6)
  expect(() => captures.limits.max.push(2)).toThrow(TypeError)
})

it("is identified by its source and its captures, whatever their order", () => {
  const digest = callbackDigest(scale({ by: 2, unit: "m" }))
  expect(callbackDigest(scale({ unit: "m", by: 2 }))).toBe(digest)
  expect(callbackDigest(scale({ by: 3, unit: "m" }))).not.toBe(digest)
  expect(callbackDigest(capture({ by: 2, unit: "m" }, () => 0))).not.toBe(digest)
})

it("keeps an inner identity when it is captured again", () => {
  expect(callbackDigest(capture({}, scale({ by: 2 })))).not.toBe(callbackDigest(capture({}, scale({ by: 3 }))))
})

it("refuses captures that are not plain JSON, by path", () => {
  expect(() => capture({ since: new Date(0) }, () => 1)).toThrow(/\$\.since.*Date/)
})
