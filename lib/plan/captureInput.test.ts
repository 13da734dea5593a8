import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import type { ActionCallee } from "./ast.ts"
import { captureInput } from "./captureInput.ts"
import * as Node from "./Node.ts"
import * as Planned from "./Planned.ts"
import { resolve } from "./template.ts"
import { cyclic, nested, refusalOf } from "./test-support/values.ts"

const asValue = (value: unknown) => captureInput({ _tag: "Succeed", value }, "site")!
const asPayload = (payload: unknown) =>
  captureInput({ _tag: "ActionCall", action: {} as ActionCallee, payload }, "site")!
const projected = (value: unknown) => resolve(asValue(value), () => undefined)
const result = Planned.make<any>("a") as any

class Point extends Schema.Class<Point>("Point")({ x: Schema.Number }) {}
class Declined extends Schema.TaggedError<Declined>()("Declined", { message: Schema.String, cents: Schema.Number }) {}

describe("a value", () => {
  it("becomes what JSON would make of it", () => {
    const value = { at: new Date(0), never: new Date(NaN), no: undefined, f: () => 1, list: [undefined, NaN, -0] }
    expect(projected(value)).toStrictEqual(JSON.parse(JSON.stringify(value)))
    expect(projected(new Point({ x: 1 }))).toStrictEqual({ x: 1 })
  })

  it("keeps an error's tag, fields and message", () => {
    const declined = new Declined({ message: "No", cents: 5 })
    expect(projected(declined)).toStrictEqual({ _tag: "Declined", message: "No", cents: 5 })
    expect(projected(new RangeError("Far"))).toStrictEqual({ name: "RangeError", message: "Far" })
  })

  it("keeps a secret, and a bare undefined", () => {
    const secret = Redacted.make("key")
    expect((projected([secret]) as Array<unknown>)[0]).toBe(secret)
    expect(projected(undefined)).toBeUndefined()
  })

  it.each([1n, new Map([[1, 2]]), new Uint8Array(1)])("is refused if JSON would lose %o", (lost) => {
    expect(refusalOf(() => asValue({ lost }))).toMatchObject({ code: "invalid_payload", node: "site", path: ["lost"] })
  })

  it("is fixed when its node is made", () => {
    const list = [1]
    const node = Node.succeed(list)
    list.push(2)
    expect(resolve(node.ast.captured!, () => undefined)).toEqual([1])
  })
})

describe("a payload", () => {
  it.each([new Date(0), 1n, NaN, undefined, new Uint8Array(1), Option.some(1), Redacted.make(1), new Point({ x: 1 })])(
    "keeps %o for its schema to encode",
    (kept) => {
      expect((resolve(asPayload([kept]), () => undefined) as Array<unknown>)[0]).toBe(kept)
    }
  )

  it("fills in a planned value inside an Option or a Redacted", () => {
    const template = asPayload([Option.some(result.id), Redacted.make(result.id, { label: "id" })])
    const [option, secret] = resolve(template, () => ({ id: 7 })) as [unknown, Redacted.Redacted<number>]
    expect([option, Redacted.value(secret), secret.label]).toEqual([Option.some(7), 7, "id"])
  })

  it.each([
    ["a function", () => 1],
    ["a symbol", Symbol("s")],
    ["a node", Node.succeed(1)],
    ["a Map with a planned value", new Map([["k", result]])]
  ])("refuses %s", (_, bad) => {
    expect(refusalOf(() => asPayload({ a: [bad] }))).toMatchObject({ code: "invalid_payload", path: ["a", "0"] })
  })
})

describe.each([
  ["a value", asValue],
  ["a payload", asPayload]
])("%s, in either form,", (_, capture) => {
  it("follows a reference's path, and gives undefined past a missing value", () => {
    const template = capture({ deep: result.rows[1].id, gone: result.no.such, inherited: result.constructor })
    expect(template.references.map(({ path }) => path.join("."))).toEqual(["rows.1.id", "no.such", "constructor"])
    expect(resolve(template, (id) => ({ rows: [null, { id }] }))).toEqual({ deep: "a" })
  })

  it("gives fresh containers each time", () => {
    const template = capture([[]])
    const first = resolve(template, () => undefined) as [Array<number>]
    first[0].push(1)
    expect(resolve(template, () => undefined)).toEqual([[]])
  })

  it("keeps a key named __proto__ as data", () => {
    const json = '{"__proto__":{"admin":true}}'
    expect(JSON.stringify(resolve(capture(JSON.parse(json)), () => undefined))).toBe(json)
    expect(resolve(capture(result["__proto__"]), () => JSON.parse(json))).toEqual({ admin: true })
  })

  it("refuses a getter without running it", () => {
    const value = Object.defineProperty({}, "now", { enumerable: true, get: () => expect.unreachable() })
    expect(refusalOf(() => capture(value))).toMatchObject({ code: "invalid_payload", path: ["now"] })
  })

  it("refuses a cycle, but not an object used twice", () => {
    const shared = {}
    expect(refusalOf(() => capture(cyclic()))).toMatchObject({ code: "cyclic_payload", path: ["self"] })
    expect(resolve(capture([shared, shared]), () => undefined)).toEqual([{}, {}])
  })

  it("nests a thousand levels and no more", () => {
    expect(JSON.stringify(resolve(capture(nested(1_000)), () => undefined))).toHaveLength(2_001)
    expect(refusalOf(() => capture(nested(1_001))).code).toBe("payload_too_deep")
    expect(refusalOf(() => capture(nested(100_000))).code).toBe("payload_too_deep")
  })
})
