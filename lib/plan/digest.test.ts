import { createHash } from "node:crypto"
import * as Redacted from "effect/Redacted"
import fc from "fast-check"
import { expect, it, vi } from "vitest"
import { canonicalJson, digestJson, sha256, uncanonical } from "./digest.ts"
import { sharedData } from "./test-support/sharedData.ts"
import { cyclic } from "./test-support/values.ts"

const vectors = sharedData("rfc8785")

it("hashes the UTF-8 bytes of a text", () => {
  expect(sha256("abc")).toBe("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
  expect(sha256("é😀\u0000")).toBe(createHash("sha256").update("é😀\u0000").digest("hex"))
})

it("hashes alike where there is no Node, even half a surrogate pair", async () => {
  const lookUp = vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined)
  const portable = await import("./digest.ts?portable")
  expect(lookUp).toHaveBeenCalledWith("node:crypto")
  lookUp.mockRestore()
  for (const text of ["", "é😀\u0000", "a\ud800b", "x".repeat(1_000)]) expect(portable.sha256(text)).toBe(sha256(text))
})

it.skipIf(!vectors.isPresent)("gives the published form of every RFC 8785 vector", () => {
  expect(vectors.list("input")).toHaveLength(6)
  for (const file of vectors.list("input")) {
    const value = JSON.parse(vectors.read(`input/${file}`))
    expect(canonicalJson(value)).toBe(vectors.read(`output/${file}`))
    expect(digestJson(value)).toBe(sha256(vectors.read(`output/${file}`)))
  }
})

it.each([
  [{ b: [1, -0, 1e21], a: null }, "e6c4447390bc00b34626f204cb4bccfd5755bae3968db2eb6197dc6d1410a0f6"],
  ["a\u0000\ud800", "b65c39ca48f8c0cc32867fc61162b532a79ea34fb3248c1ee9ddbb6d95d214b8"],
  [JSON.parse('{"__proto__":1}'), "5a01b4879e11f6261f39c2f190ffde6edb6b012c42064d68312ee2f6eaf1957a"],
  [undefined, "eb045d78d273107348b0300c01d29b7552d622abbc6faf81b3ec55359aa9950c"]
])("keeps the stored digest of %j", (value, digest) => {
  expect(digestJson(value)).toBe(digest)
})

it("digests any JSON value as its canonical form", () => {
  const agrees = fc.property(fc.jsonValue({ stringUnit: "binary" }), (value) => {
    expect(digestJson(value)).toBe(sha256(canonicalJson(value)))
  })
  fc.assert(agrees, { seed: 8785, numRuns: 300 })
})

it("ignores key order and undefined fields, and honours toJSON", () => {
  const value = { z: new Date(0), gone: undefined, a: [undefined] }
  expect(canonicalJson(value)).toBe('{"a":[null],"z":"1970-01-01T00:00:00.000Z"}')
  expect(digestJson(value)).toBe(digestJson({ a: [null], z: "1970-01-01T00:00:00.000Z" }))
})

it("tells lone surrogates apart, and secrets by their real values", () => {
  const values = ["\ud800", "\ud801", "\ufffd", Redacted.make("a"), Redacted.make("b")]
  expect(new Set(values.map(digestJson)).size).toBe(values.length)
})

it.each([
  [{ a: NaN }, /NaN/],
  [["\ud800"], /surrogate/],
  [cyclic(), /circular/i],
  [undefined, /undefined/],
  [{ a: 1n }, /BigInt/],
  [{ a: () => 1 }, /function/],
  [{ a: new Map() }, /Map/],
  [{ a: Redacted.make("x") }, /Redacted/]
])("has no canonical form for %o", (value, reason) => {
  expect(() => canonicalJson(value)).toThrow(reason)
})

it.each([
  [{ a: [{ when: new Date(0) }] }, "$.a[0].when", /Date/],
  [{ "a b": undefined }, '$["a b"]', /undefined/],
  [{ a: new URL("https://example.com") }, "$.a", /URL/],
  [{ a: Redacted.make("x") }, "$.a", /Redacted/],
  [[Infinity], "$[0]", /finite/],
  [{ a: "\udc00" }, "$.a", /surrogate/],
  [{ "\ud800": 1 }, '$["\\ud800"]', /surrogate/],
  [cyclic(), "$.self", /cycle/]
])("names the part of %o that is not plain JSON", (value, path, reason) => {
  expect(uncanonical(value)).toEqual({ path, reason: expect.stringMatching(reason) })
})

it("does not take a shared object or a surrogate pair for a flaw", () => {
  const shared = { a: "😀" }
  expect(uncanonical([shared, shared, null, false, Object.create(null)])).toBeUndefined()
})
