import * as Match from "effect/Match"
import * as Option from "effect/Option"
import { pipe } from "effect/Function"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { readFileSync } from "node:fs"
import { runInNewContext } from "node:vm"
import { minifySync } from "vite"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { Node, Planned } from "../../../plan/index.ts"
import { Action, Flow, Graph, Poll } from "../../index.ts"
import { flowOf, step } from "../test-support/declarations.ts"
import { searchForMisuses } from "./search.ts"

const [pay, no] = [step("pay"), Node.succeed("no")]
const after = (builder) => Node.bindPlanned(step("ask"), builder)
const flowWith = (body) =>
  Flow.make("inner", { payload: Schema.Struct({ a: Schema.Any, b: Schema.optional(Schema.Any) }), body })

const refusalOf = (node) => {
  try {
    Graph.build(flowOf("refund", () => node))
    return undefined
  } catch (error) {
    return error
  }
}
const expectRefused = (node) => expect(refusalOf(node)).toMatchObject({ code: "planned_value_computed" })
const expectBuilt = (node) => expect(refusalOf(node)).toBeUndefined()
const titled = (builders) => builders.map((builder) => [String(builder).replace(/\s+/g, " "), builder])

const decide = (yes) => (yes ? pay : no)
const isYes = (answer) => answer === "yes"
const isApproved = ({ approved }) => approved
const later = (yes) => Node.bindPlanned(step(), () => decide(yes))
const applying = (value, use) => use(value)
const rules = {
  decide,
  get: (id) => step(id),
  has: (id) => step(id),
  lax: (r) => step(r.id),
  strict: (r) => (r.ok ? step(r.id) : no)
}
const allowed = new Set(["yes"])
const ignoring = (_ignored) => no
const pick = ({ a, b }, first) => step(first ? a : b)
const maybeDecide = (value, strict = false) => (strict ? decide(value) : step(value))
const either = (value) => (Planned.isPlanned(value) ? step(value) : decide(value))
class Policy {
  judge(r) {
    return this.allows(r) ? pay : no
  }
  allows(r) {
    return r.level === 3
  }
  builder = (r) => this.byField(r)
  passing = (r) => this.pass(r)
  byField(r) {
    return r.approved ? step(r.id) : no
  }
  pass({ id, unused: _unused }) {
    return step(id)
  }
}
const policy = new Policy()

const unsound = [
  (yes) => (yes ? pay : no),
  (r) => {
    if (r.approved) return step(r.approved)
    return no
  },
  (x) => step(!x),
  (x) => x && pay,
  (x) => step(x || "none"),
  (x) => step(x ?? "none"),
  (x) => step(x?.note ?? "none"),
  (x) => (x === "yes" ? pay : no),
  (x) => (null != x.a.b ? pay : no),
  (x) => (x.a === x.b ? pay : no),
  (x) => {
    switch (x) {
      case "yes":
        return pay
      default:
        return no
    }
  },
  (x) => {
    while (x.more) return pay
    return no
  },
  (x) => step(typeof x),
  (x) => step(x instanceof Error),
  (x) => step(Boolean(x)),
  (x) => step(Array.isArray(x)),
  (x) => step(Object.is(x, true)),
  (x) => step(Number.isInteger(x)),
  (x) => step(["yes", "ok"].includes(x)),
  (x) => step(allowed.has(x)),
  (x) => step(new Map([["yes", 1]]).get(x)),
  (x) => step([x.a, x.b].every(Boolean)),
  (x) => step(Array.from([x.a, x.b]).every(Boolean)),
  (x) => step([[x.a], [x.b]].flat().every(Boolean)),
  (x) => step([x.a, x.b].some((one) => one.ok)),
  (x) => step(["a", "b"].filter((key) => x[key])),
  (x) => step(Object.entries({ a: x.a }).filter(([, value]) => value !== undefined)),
  ({ approved }) => (approved ? pay : no),
  ({ note = "none" }) => step(note),
  ({ review: { ok: passed } }) => (passed ? pay : no),
  (...all) => (all[0] ? pay : no),
  function () {
    return arguments[0] ? pay : no
  },
  {
    method(this: void, x) {
      return x ? pay : no
    }
  }.method,
  (r) => {
    const ok = r.approved
    const box = { inner: [ok] }
    return box.inner[0] ? pay : no
  },
  (r) => {
    let ok = false
    if (allowed.size > 0) ok = r.approved
    return ok ? pay : no
  },
  (r) => {
    let note = r.note
    note ??= "none"
    return step(note)
  },
  (r) => {
    for (const one of [r.a, r.b]) if (one) return pay
    return no
  },
  (r) => {
    return local()
    function local() {
      return r.ok ? pay : no
    }
  },
  (yes) => after(() => after(() => (yes ? pay : no))),
  (yes) => Node.map(step(), (value) => (yes ? value : 0)),
  (r) => Node.map(step(), (value) => value + r.cents),
  (yes) => Node.branch(step(), { if: () => yes, then: () => pay, else: () => no }),
  (r) => Node.branch(step(), { if: (value) => value > 0 && r.ok, then: () => pay, else: () => no }),
  (yes) => Node.map(step(), (value) => ({ value, yes })),
  (yes) => decide(yes),
  (yes) => decide.call(null, yes),
  (yes) => rules.decide(yes),
  (yes) => later(yes),
  (yes) => pipe(yes, decide),
  (yes) => applying(yes, (value) => (value ? pay : no)),
  (yes) => maybeDecide(yes, true),
  (answer) => (isYes(answer) ? step(answer) : no),
  (r) => (isApproved(r) ? pay : no),
  (r) => policy.judge(r),
  (r) => step(Option.getOrElse(Option.fromNullishOr(r.note), () => "none")),
  (x) =>
    Match.value(x).pipe(
      Match.when("yes", () => pay),
      Match.orElse(() => no)
    ),
  (x) => (Object.assign({}, { a: x.a }).a ? step(x.a) : no),
  policy.builder,
  decide.bind(null),
  Node.capture({ limit: 1 }, (yes) => (yes ? pay : no))
]

const sound = [
  () => pay,
  (_ignored) => pay,
  (x) => step(x),
  (x) => step({ list: [x.a, x.b[0]], deep: x?.c?.d, secret: Redacted.make(x.key), some: Option.some(x) }),
  ({ a, b: _b }) => step(a),
  (x) => step(allowed.size > 0 ? x.a : x.b),
  (x) => step(allowed.size > 0 && x.a),
  (x) => step(policy.none ?? x.a),
  (x) => Node.map(step(x), (x) => (x ? 1 : 2)),
  (x) => Node.branch(Node.succeed(x), { if: (x) => x.ok === true, then: () => pay, else: () => no }),
  (x) => {
    const call = step(x)
    {
      const x = allowed.size
      if (x) return call
    }
    try {
      for (const x of [1]) if (x) throw new Error("real")
    } catch (x) {
      if (x) return call
    }
    return no
  },
  (x) => {
    const call = step(x)
    x = allowed.size
    return x ? call : no
  },
  (x) => {
    const box = { id: x.id, urgent: allowed.size > 0 }
    return box && box.urgent ? step(box) : no
  },
  (x) => {
    const parts = [
      { name: "a", value: x.a },
      { name: "b", value: x.b }
    ]
    return step(parts.length > 0 && parts.filter(({ name }) => name !== "a").map(({ value }) => value))
  },
  (x) =>
    Node.all(
      Object.fromEntries(
        Object.entries({ a: x.a })
          .filter(([key]) => key)
          .map(([key, value]) => [key, step(value)])
      )
    ),
  (x) => (step(x) ? pay : no),
  (x) => Node.map(Node.all({ earlier: Node.succeed(x), now: step() }), ({ earlier }) => (earlier ? 1 : 2)),
  (x) => ignoring(x),
  (x) => pick(x, true),
  (x) => maybeDecide(x),
  (x) => either(x),
  (x) => Node.andThen(rules.get(x), rules.has(x)),
  (x) => pipe(x, step, Node.map(isYes)),
  (x) => Node.andThen(step(x), decide(true)),
  (x) => step(Struct.pick({ a: x.a, b: 1 }, ["a"])),
  policy.passing,
  ignoring.bind(null),
  Node.succeed,
  Flow.done
]

describe("a builder", () => {
  test.each(titled(unsound))("is refused: %s", (_, builder) => expectRefused(after(builder)))
  test.each(titled(sound))("is let through: %s", (_, builder) => expectBuilt(after(builder)))

  test("is refused in every place that gives it a placeholder", () => {
    expectRefused(Node.branch(step(), { if: Boolean, then: decide, else: ignoring }))
    expectRefused(Node.branch(step(), { if: Boolean, then: ignoring, else: decide }))
    expectRefused(Node.catch(step(), { onFailure: (error) => (error._tag === "Declined" ? no : pay) }))
  })

  test("is refused if it tests a placeholder that another has put aside", () => {
    let saved
    const keep = (yes) => {
      saved = yes
      return no
    }
    expectRefused(
      Node.andThen(
        after(keep),
        after(() => (saved ? pay : no))
      )
    )
    expectBuilt(
      Node.andThen(
        after(keep),
        after(() => step(saved))
      )
    )
  })

  test("is judged by the helper that it has now, and not by another with the same source", () => {
    const through = (use) => after((r) => use(r))
    expectRefused(Node.all({ first: through(rules.lax), second: through(rules.strict) }))
    const byKind = Flow.make("byKind", {
      payload: { kind: Schema.String },
      body: ({ kind }) => after((r) => rules[kind](r))
    })
    Graph.build(byKind, { kind: "lax" })
    expect(() => Graph.build(byKind, { kind: "strict" })).toThrow("tests or computes on a placeholder")
  })

  test("runs once, and its helpers are not looked up again at each build", () => {
    let runs = 0
    const flow = flowOf("counted", () => after((r) => (runs++, step(r.id))))
    Graph.build(flow)
    const lookUp = vi.spyOn(process, "getBuiltinModule")
    onTestFinished(() => lookUp.mockRestore())
    Graph.build(flow)
    expect([runs, lookUp.mock.calls]).toEqual([2, []])
  })

  test("is still refused where there is no inspector", () => {
    const lookUp = vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined)
    onTestFinished(() => lookUp.mockRestore())
    expect(() => Graph.build(flowWith(() => after(decide)))).toThrow(/"inner", declared at .*guard.test.ts/)
    expectRefused(after((yes) => decide(yes)))
    expectRefused(after((r) => rules.strict(r)))
    expectBuilt(after((x) => pick(x, true)))
    expectBuilt(after((x) => ignoring(x)))
  })
})

test("the refusal has the file and line of the test, the field, and the way to write it", () => {
  const lines = readFileSync(import.meta.filename, "utf8").split("\n")
  const lineIn = ({ message }) => lines[Number(/guard\.test\.ts:(\d+)\./.exec(message)[1]) - 1]
  const refusal = refusalOf(after(unsound[1]))
  expect(refusal).toMatchObject({ node: "root.flow.andThen", path: ["approved"] })
  expect(refusal.message).toMatch(/^The body of "refund" .* `r\.approved` .* Node\.branch.* Node\.map/)
  expect(lineIn(refusal)).toContain("if (r.approved)")
  expect(lineIn(refusalOf(after((r) => policy.judge(r))))).toContain("r.level === 3")
  expect(lineIn(refusalOf(after((r) => step(Option.fromNullishOr(r)))))).toContain("step(Option.fromNullishOr(r))")
})

test("in a minified bundle, the refusal has the line as it was written, or else the whole function", () => {
  const source = `globalThis.padding = "${"-".repeat(300)}"\nout.builder = (approved) =>\n  approved ? out.pay : out.no`
  const { code, map } = minifySync("flows.js", source, { sourcemap: true })
  const json = JSON.stringify({ ...map, sources: ["webpack://@shop/app/./lib/flows.js"] })
  const messageWith = (comment) => {
    const out: any = { pay, no }
    runInNewContext(`${code}\n${comment}`, { out }, { filename: "/app/.next/server/route.js" })
    return refusalOf(after(out.builder)).message
  }
  expect(messageWith(`//# sourceMappingURL=data:application/json;base64,${btoa(json)}`)).toContain(
    "in `approved ? out.pay : out.no` at lib/flows.js:3."
  )
  expect(messageWith("")).toMatch(/"refund" .* in `\w` of `\w=>\w\?out\.pay:out\.no` \(minified\)\./)
})

describe("an inline flow", () => {
  const Decide = flowWith(({ a, b }) => (a ? step(b) : no))

  test("may test the real fields of its payload, and not the planned ones", () => {
    expectBuilt(Decide.call({ a: true }))
    expectBuilt(after((x) => Decide.call({ a: true, b: x })))
    expectBuilt(after((x) => Decide.child({ a: x })))
    expectRefused(after((x) => Decide.call({ a: x })))
    expectRefused(after((x) => Decide.call(x)))
  })

  test("is not refused for a test that its real fields rule out", () => {
    const Guarded = flowWith(({ a, b }) => (a === "strict" && b ? pay : step(b)))
    expectBuilt(after((x) => Guarded.call({ a: "lax", b: x })))
    expectRefused(after((x) => Guarded.call({ a: "strict", b: x })))
  })

  test("may be a poll, whose check is traced", () => {
    const pollWith = (check) =>
      Poll.make("poll", { input: { a: Schema.Any }, result: Schema.Any, intervalMs: 1, maxAttempts: 2, check })
    expectBuilt(after((a) => pollWith(({ a }) => step(a)).call({ a })))
    expectRefused(after((a) => pollWith(({ a }) => decide(a)).call({ a })))
  })
})

test("a default, or a helper's test for a missing value, is refused only if the schema lets it go wrong", () => {
  class Customer extends Schema.Class("Customer")({ name: Schema.String }) {}
  const success = Schema.Struct({ id: Schema.String, note: Schema.optional(Schema.String), customer: Customer })
  const found = (builder) => Node.bindPlanned(Action.make("find", { payload: {}, success }).call({}), builder)
  const orNone = (value) => step(value ?? "none")
  expectBuilt(found(({ id = "none" }) => step(id)))
  expectBuilt(found((order) => orNone(order.customer.name)))
  expectBuilt(found((order) => decide(order.customer)))
  const withDefault = (value = "none") => step(value)
  expectBuilt(Node.bindPlanned(Node.map(step(), String), (text) => withDefault(text)))
  expectBuilt(Node.bindPlanned(step(), withDefault))
  // The source of a bound function cannot be read.
  const bound = withDefault.bind(undefined)
  expectBuilt(Node.bindPlanned(step(), (value) => bound(value)))
  expectRefused(found((order) => bound(order.note)))
  expectRefused(found((order) => withDefault(order.note)))
  expectRefused(found(({ note = "none" }) => step(note)))
  expectRefused(found((order) => orNone(order.note)))
  expectRefused(found((order) => decide(order.id)))
})

test("a search finds a test that only a rare payload leads to", () => {
  const Decide = flowWith(({ a }) => (a === "yes" ? pay : no))
  const Child = flowWith(() => Node.bindPlanned(step(), (x) => (x ? pay : no)))
  const made = after((x) => (x ? pay : no))
  const search = (body) => searchForMisuses(flowWith(body)).length
  expect([
    search(({ a }) => (a === 7 ? step().pipe(Node.bindPlanned((x) => (x ? pay : no))) : no)),
    search(({ a }) => (a === 7 ? Node.catch(step(), { onFailure: (e) => step(isYes(e)) }) : no)),
    search(({ a }) => (a === 7 ? Node.branch(step(), { if: decide, then: ignoring, else: (x) => step(!x) }) : no)),
    search(({ a }) => (a === 7 ? after((x) => Decide.call({ a: x })) : no)),
    search(({ a }) => (a === 7 ? Child.child({ a }) : no)),
    search(({ a }) => (a === 7 ? made : no))
  ]).toEqual([1, 1, 1, 1, 1, 1])
  expect(sound.map((builder) => search(() => after(builder)))).toEqual(sound.map(() => 0))
})

test("arithmetic, a comparison or a template on a placeholder is refused with its line", () => {
  const builders = [(order) => step(order.cents * 2), (order) => step(order.cents > 10), ({ id }) => step(`#${id}`)]
  for (const builder of builders) {
    expect(() => Graph.build(Node.bindPlanned(step(), builder))).toThrow(/guard\.test\.ts:\d+/)
  }
})
