import { expect, it } from "vitest"
import { mayPass } from "./errors.ts"

it.each([
  ["a missing privilege", "42501", true],
  ["an internal fault", "XX000", true],
  ["damaged data", "XX001", false],
  ["a missing column", "42703", false]
])("a read that meets %s (%s) is tried again: %s", (_, originalCode, expected) => {
  expect(mayPass({ cause: { originalCode } })).toBe(expected)
})
