import * as Schema from "effect/Schema"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { Readable } from "node:stream"
import { expect, test } from "vitest"
import { payloadJsonSchema } from "../../operator/flows/payloadSchema.ts"
import { scratch } from "../../store/database/test-support/databases.ts"
import { withFields } from "./fields.ts"
import { parseGiven, readGiven } from "./input.ts"

const read = async (file, stdin) => parseGiven(await readGiven("The payload", { file }, stdin))

const saved = (bytes) => {
  const file = join(scratch(), "payload.json")
  writeFileSync(file, bytes)
  return file
}

const text = `{\r\n  "name": "Zoë 😀\uFFFD"\r\n}\r\n`

test.each([
  ["UTF-8", Buffer.from(text)],
  ["UTF-8 with a byte-order mark", Buffer.from(`\uFEFF${text}`)],
  ["UTF-16 from PowerShell", Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()]
])("a file in %s is read", async (_, bytes) => {
  expect(await read(saved(bytes))).toEqual({ name: "Zoë 😀\uFFFD" })
  expect(await read("-", Readable.from([bytes]))).toEqual({ name: "Zoë 😀\uFFFD" })
})

test.each([
  ["does not exist", () => join(scratch(), "none.json")],
  ["is a folder", scratch],
  ["is empty", () => saved("\uFEFF \r\n")],
  ["Windows-1252", () => saved(Buffer.from(`{"name":"Zoë"}`, "latin1"))],
  ["not valid UTF-16LE", () => saved(Buffer.from("\uFEFF{}", "utf16le").subarray(0, 5))],
  ["without a byte-order mark", () => saved(Buffer.from("{}", "utf16le"))],
  ["trailing comma before line 3, column 1", () => saved(`{\r\n"a": 1,\r\n}`)],
  ["12345678901234567890 at id cannot be held exactly", () => saved(`{"id": 12345678901234567890}`)]
])("a file that cannot be read names the cause: %s", async (words, make) => {
  await expect(read(make())).rejects.toMatchObject({ ending: "usage", message: expect.stringContaining(words) })
})

test("input with no end is refused once it is too large", async () => {
  const endless = new Readable({ read: () => endless.push(Buffer.alloc(1 << 20, " ")) })
  await expect(read("-", endless)).rejects.toThrow("too large")
})

test("a field is read by its type in the flow's schema", () => {
  const payloadSchema = payloadJsonSchema(
    Schema.Struct({
      code: Schema.String.annotate({ identifier: "Code" }),
      note: Schema.optional(Schema.String),
      cents: Schema.BigInt,
      amount: Schema.Number,
      rush: Schema.Boolean,
      tags: Schema.Array(Schema.String),
      any: Schema.Json
    })
  )
  const set = (...settings) => withFields({ rush: false }, settings, { name: "Order", payloadSchema })
  expect(set("code=007", "note=true", "cents=9007199254740993", "amount=1.5", "rush=true", `tags=["a=b"]`)).toEqual({
    code: "007",
    note: "true",
    cents: "9007199254740993",
    amount: 1.5,
    rush: true,
    tags: ["a=b"]
  })
  expect([set("any=1").any, set("any=one").any]).toEqual([1, "one"])
  expect(() => set("any={a:1}")).toThrow("not valid JSON")
  expect(() => set("amount=1,5")).toThrow("Its type is number")
  expect(() => set("amount=9007199254740993")).toThrow("cannot be held exactly")
  expect(() => set("cod=1")).toThrow("It has: code, note?, cents")
})
