import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as Transformation from "effect/SchemaTransformation"
import { describe, expect, it } from "vitest"
import { secretPaths } from "./secrets.ts"

const key = Redacted.make("hunter2")
const Text = Schema.String

/** The paths found in a value, once it is clear that hiding them hides the secret. */
const pathsIn = (schema: Schema.Codec<any, any>, value: unknown) => {
  const json = Schema.encodeUnknownSync(Schema.toCodecJson(schema))(value)
  const paths = secretPaths(schema, json)
  const holder = { json: structuredClone(json) }
  for (const path of paths) {
    const steps = ["json", ...path]
    steps.slice(0, -1).reduce((owner: any, step) => owner[step], holder)[steps.at(-1)!] = "hidden"
  }
  expect(JSON.stringify(holder)).not.toContain("hunter2")
  return paths.map((path) => path.join("."))
}

it("finds nothing where a schema has no secrets", () => {
  const Plain = Schema.Struct({ a: Schema.Option(Schema.Date), b: Schema.Json, c: Schema.Unknown })
  expect(pathsIn(Plain, { a: Option.some(new Date(0)), b: [1], c: {} })).toEqual([])
})

describe.each<[string, Schema.Codec<Redacted.Redacted, any>]>([
  ["Redacted", Schema.Redacted(Text)],
  ["RedactedFromValue", Schema.RedactedFromValue(Text)],
  ["an annotated Redacted", Schema.Redacted(Text).annotate({ title: "Key" })],
  ["a checked Redacted", Schema.RedactedFromValue(Text).check(Schema.makeFilter(() => true))]
])("%s is found", (_, Secret) => {
  const Login = Schema.Struct({ user: Text, key: Secret })
  const login = { user: "ada", key }

  it("alone, and in structs, records and arrays", () => {
    expect(pathsIn(Secret, key)).toEqual([""])
    expect(pathsIn(Schema.Array(Login), [login, login])).toEqual(["0.key", "1.key"])
    expect(pathsIn(Schema.Record(Text, Secret), Object.fromEntries([["__proto__", key]]))).toEqual(["__proto__"])
  })

  it("at its place in a tuple", () => {
    const Row = Schema.TupleWithRest(Schema.Tuple([Secret, Text]), [Text, Secret])
    expect(pathsIn(Row, [key, "a", "b", "c", key])).toEqual(["0", "4"])
  })

  it("in classes and errors", () => {
    class Account extends Schema.Class<Account>("Account")(Login.fields) {}
    class Admin extends Account.extend<Admin>("Admin")({ second: Secret }) {}
    class Refused extends Schema.TaggedError<Refused>()("Refused", Login.fields) {}
    expect(pathsIn(Account, new Account(login))).toEqual(["key"])
    expect(pathsIn(Schema.toType(Account), new Account(login))).toEqual(["key"])
    expect(pathsIn(Admin, new Admin({ ...login, second: key }))).toEqual(["key", "second"])
    expect(pathsIn(Refused, new Refused(login))).toEqual(["key"])
  })

  it("in Options, Maps and Exits", () => {
    const Outcome = Schema.Exit(Login, Login, Schema.Defect())
    expect(pathsIn(Schema.Option(Login), Option.some(login))).toEqual(["value.key"])
    expect(pathsIn(Schema.Option(Login), Option.none())).toEqual([])
    expect(pathsIn(Schema.OptionFromNullOr(Login), Option.some(login))).toEqual(["key"])
    expect(pathsIn(Schema.ReadonlyMap(Text, Secret), new Map([["a", key]]))).toEqual(["0.1"])
    expect(pathsIn(Outcome, Exit.succeed(login))).toEqual(["value.key"])
    expect(pathsIn(Outcome, Exit.fail(login))).toEqual(["cause.0.error.key"])
  })

  it("in an optional field only when it is there", () => {
    const Maybe = Schema.Struct({ a: Schema.optional(Secret), b: Schema.NullOr(Secret), c: Schema.optionalKey(Secret) })
    expect(pathsIn(Maybe, { a: key, b: key, c: key })).toEqual(["a", "b", "c"])
    expect(pathsIn(Maybe, { b: null })).toEqual([])
  })

  it("in the member of a union that its tag names, or in any that it could be", () => {
    const Either = Schema.Union([Schema.TaggedStruct("Open", { v: Text }), Schema.TaggedStruct("Shut", { v: Secret })])
    expect(pathsIn(Either, { _tag: "Open", v: "a" })).toEqual([])
    expect(pathsIn(Either, { _tag: "Shut", v: key })).toEqual(["v"])
    expect(pathsIn(Schema.Union([Text, Secret]), key)).toEqual([""])
    expect(pathsIn(Schema.Union([Login, Secret]), login)).toEqual([""])
  })

  it("in recursive schemas, even one that builds itself afresh", () => {
    const chain = (): Schema.Codec<any, any> =>
      Schema.Struct({ key: Secret, next: Schema.optionalKey(Schema.suspend(chain)) })
    const Tree: Schema.Codec<any, any> = Schema.Struct({ kids: Schema.Array(Schema.suspend(() => Tree)), key: Secret })
    expect(pathsIn(Tree, { key, kids: [{ key, kids: [] }] })).toEqual(["kids.0.key", "key"])
    expect(pathsIn(chain(), { key, next: { key } })).toEqual(["key", "next.key"])
  })

  it("under its encoded name, even when two names are swapped", () => {
    expect(pathsIn(Login.pipe(Schema.encodeKeys({ key: "api_key" })), login)).toEqual(["api_key"])
    expect(pathsIn(Login.pipe(Schema.encodeKeys({ key: "user", user: "key" })), login)).toEqual(["user"])
  })

  it("by hiding all that another transformation made of it", () => {
    const Joined = Schema.Struct({ url: Text }).pipe(
      Schema.decodeTo(
        Schema.toType(Login),
        Transformation.transform({ decode: () => login, encode: (value) => ({ url: Redacted.value(value.key) }) })
      )
    )
    expect(pathsIn(Schema.Struct({ db: Joined, id: Text }), { db: login, id: "a" })).toEqual(["db"])
    expect(pathsIn(Schema.fromJsonString(Schema.toCodecJson(Login)), login)).toEqual([""])
  })

  it("in a declared type that mentions it only in its JSON form", () => {
    const passOn = Transformation.passthrough<typeof login>()
    const Opaque = Schema.declare((value): value is typeof login => typeof value === "object", {
      toCodecJson: () => Schema.link<typeof login>()(Login, passOn)
    })
    expect(pathsIn(Opaque, login)).toEqual(["key"])
  })
})
