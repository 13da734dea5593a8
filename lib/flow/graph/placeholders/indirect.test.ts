import * as Arr from "effect/Array"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { describe, expect, test } from "vitest"
import { Node } from "../../../plan/index.ts"
import { Action, Graph } from "../../index.ts"
import { flowOf, step } from "../test-support/declarations.ts"
import { searchForMisuses } from "./search.ts"

const no = Node.succeed("no")
const flowAfter = (first, builder) => flowOf("refund", () => Node.bindPlanned(first, builder))
const building =
  (builder, first: Node.Any = step("ask")) =>
  () =>
    Graph.build(flowAfter(first, builder))
const titled = (builders) => builders.map((builder) => [String(builder).replace(/\s+/g, " "), builder])

class Review {
  #result
  constructor(result) {
    this.#result = result
  }
  get isApproved() {
    return this.#result.ok === true
  }
  static allows(result) {
    return !!result.ok
  }
}
function* each(...values) {
  yield* values
}
const isOk = ((result) => Boolean(result.ok)).bind(null)
const isEither = ((result) => result.ok || result.forced).bind(null)
const truthy = Boolean
const approver = { call: (r) => (r.ok ? step(r) : no), to: (r) => (r.ok ? step(r) : no) }
const unwrap = (depth, value) => (depth === 0 ? value : unwrap(depth - 1, value))
const tag = (_text, ...values) => values.every((value) => value)
const calling = (callback) => callback()
const get = (owner, path) => path.split(".").reduce((value, key) => value?.[key], owner)
const stash = new Map()
const key = "ok"

/** Each says whether to pay. The payment is given all that was read, so no field is left out of the plan. */
const tests = [
  (r) =>
    ({
      get ok() {
        return r.ok
      }
    }).ok,
  (r) => new Review(r).isApproved,
  (r) => Review.allows(r),
  (r) =>
    new (class {
      ok = r.ok
    })().ok,
  (r) => [...each(r.ok)][0],
  (r) => each(r.ok).next().value,
  (r) =>
    (function* () {
      yield r.ok
    })().next().value,
  (r) => !new Set([r.ok]).has(false),
  (r) => new Set([r.ok, false]).size === 2,
  (r) => [...new Map([[r.ok, 1]]).keys()][0],
  (r) => new Map([["a", r.ok]]).entries().next().value[1],
  (r) => stash.set("ok", r.ok).get("ok"),
  (r) => isOk(r),
  (r) => isEither(r),
  (r) => Boolean.bind(null, r.ok)(),
  (r) => truthy(r.ok),
  (r) => Reflect.get(r, "ok"),
  (r) => Reflect.apply(Boolean, null, [r.ok]),
  (r) => [r.ok].toSpliced(1)[0],
  (r) => [r.ok].filter(Boolean).length,
  (r) => Array.of(r.ok).some(Boolean),
  (r) => Array.from(["ok"], (name) => r[name])[0],
  (r) => Object.create({ ok: r.ok }).ok,
  (r) => ({ ok: r.ok, other: 1 })[key.toLowerCase()],
  (r) => ({ other: 1, ...Object.fromEntries([["ok", r.ok]]) }).ok,
  (r) => Redacted.value(Redacted.make(r.ok)),
  (r) => unwrap(5, r.ok),
  (r) => tag`${r.ok}`,
  (r) => calling(() => r.ok),
  (r) => get(r, "ok"),
  (r) => r?.ok,
  (r) => Arr.every([r.ok], Predicate.isTruthy),
  (r) => Struct.get(r, "ok"),
  (r) => !Schema.is(Schema.Literal(false))(r.ok),
  (r) => {
    let ok = false
    calling(() => void (ok = r.ok))
    return ok
  },
  (r) => {
    try {
      throw r.ok
    } catch (ok) {
      return ok
    }
  }
]

describe("a test that a placeholder reaches indirectly", () => {
  test.each(titled(tests))("is refused: %s", (_, says) =>
    expect(building((r) => (says(r) ? step([r.ok, r.forced]) : no))).toThrow("tests or computes on a placeholder")
  )

  test("is refused in a builder whose inputs differ at every call, which alone is no fault", () => {
    let calls = 0
    expect(building((r) => (isOk(r) ? step([r.ok, calls++]) : no))).toThrow("build other steps")
    expect(building((r) => step([...each(r.ok, calls++)]))).not.toThrow()
  })

  test("is refused in a method that has the name of one of a flow's", () => {
    expect(building((r) => approver.call(r))).toThrow("`r.ok`")
    expect(building((r) => approver.to(r))).toThrow("`r.ok`")
  })

  test("is refused for one option of a question, and the message has the builder and that option", () => {
    const isRejected = ((answer) => answer === "reject").bind(null)
    expect(building((answer) => (isRejected(answer) ? no : step(answer)), step(["approve", "reject"]))).toThrow(
      /isRejected\(answer\).* at .*indirect\.test\.ts:\d+, or in what that calls\. If the result were "reject", the body would build other steps/
    )
  })
})

const compact = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
const dropNil = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null))
const pick = (owner, keys) => {
  const picked = {}
  for (const name of keys) if (typeof owner[name] !== "undefined") picked[name] = owner[name]
  return picked
}
const deepCompact = (value) => {
  if (Array.isArray(value)) return value.map(deepCompact)
  if (value === null || typeof value !== "object") return value
  return compact(Object.fromEntries(Object.entries(value).map(([name, field]) => [name, deepCompact(field)])))
}

describe("a test that cannot change the plan", () => {
  const harmless = [
    (r) => step(compact({ a: r.a, b: undefined })),
    (r) => step(pick(r, ["a", "b"])),
    (r) => step(deepCompact({ list: [r.a], inner: { b: r.b, c: undefined } })),
    (r) => step(Record.filter({ a: r.a }, Predicate.isNotUndefined)),
    (r) => step(Object.fromEntries(Object.entries({ a: r.a }).filter(([, value]) => value !== undefined))),
    (r) => step({ ...(r.a !== undefined && { a: r.a }) }),
    (r) => Node.bindPlanned(step(), (next) => step(compact({ a: r.a, b: next.b }))),
    (r) => step([...each(r.a, r.b)]),
    (r) => step([...new Map([["a", r.a]]).values()]),
    (r) => step(get(r, "a.b")),
    (r) => step(unwrap(5, r))
  ]
  test.each(titled(harmless))("is let through: %s", (_, builder) => {
    expect(building(builder)).not.toThrow()
    expect(searchForMisuses(flowAfter(step(), builder))).toEqual([])
  })

  test("is let through in a chain that is too long to try in full", () => {
    const chain = (r, left) =>
      left === 0 ? no : Node.bindPlanned(step(compact({ a: r.a })), (next) => chain(next, left - 1))
    expect(building((r) => chain(r, 90))).not.toThrow()
  })

  test("is told from one that can, and the message says how", () => {
    expect(building((r) => step(dropNil({ a: r.a })))).toThrow(
      /`value` at .*\. If "a" were null, the body would give "step" another input than the plan does\./
    )
    expect(building((r) => step({ a: "default", ...compact({ a: r.a }) }))).toThrow('If "a" were undefined')
    expect(building((r) => Node.all(Record.map(compact({ a: r.a }), step)))).toThrow("build other steps")
    expect(building((r) => Node.map(step(), () => Object.keys(compact({ a: r.a }))))).toThrow("`value`")
  })

  test("is judged by the schemas on both sides", () => {
    const success = Schema.Struct({ note: Schema.optional(Schema.String) })
    const find = Action.make("find", { payload: {}, success }).call({})
    const Mail = Action.make("mail", { payload: success })
    const Strict = Action.make("strict", { payload: { note: Schema.optionalKey(Schema.String) } })
    expect(building((r) => Mail.call(dropNil({ note: r.note })), find)).not.toThrow()
    // A required field is refused alike whether it is `undefined` or left out.
    const Pay = Action.make("pay", { payload: { cents: Schema.Int } })
    expect(building((r) => Pay.call(compact({ cents: r.cents })))).not.toThrow()
    expect(building((r) => Strict.call(compact({ note: r.note })), find)).toThrow('give "strict" another input')
  })
})
