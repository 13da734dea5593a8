import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, Interpreter, RetryPolicy, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { pay, signalled, stage, step } from "./test-support/stage.ts"

/** A random plan, as data. A `read` takes one of the results that are in scope where it stands. */
const { shape } = fc.letrec((tie) => {
  const sub = tie("shape")
  const of = (kind, fields) => fc.record({ kind: fc.constant(kind), ...fields })
  const n = fc.nat(9)
  const leaf = fc.oneof(
    { weight: 4, arbitrary: of("step", { n }) },
    { weight: 3, arbitrary: of("read", { n }) },
    ...["pay", "pay", "succeed", "signal", "fail", "failingStep", "async", "throwing"].map((kind) => of(kind, { n }))
  )
  const members = fc.array(sub, { minLength: 1, maxLength: 3 })
  return {
    shape: fc.oneof(
      { maxDepth: 4 },
      leaf,
      ...["map", "call", "child", "undo", "undo"].map((kind) => of(kind, { a: sub })),
      ...["andThen", "bind", "catch"].map((kind) => of(kind, { a: sub, b: sub })),
      ...["all", "any", "quorum", "steps", "steps"].map((kind) => of(kind, { members })),
      of("race", { a: sub }),
      ...["branch", "when"].map((kind) => of(kind, { a: sub, b: sub, c: sub })),
      ...["each", "collect", "loop"].map((kind) => of(kind, { a: sub, n })),
      of("text", { n })
    )
  }
})

const sum = (values) => values.reduce((total, value) => total + value, 0)
const pick = (scope, n) => (scope.length > 0 ? scope[n % scope.length] : n)
/** A list of up to three items, of which the first two are equal. */
const listFor = (scope, n) => [pick(scope, n), pick(scope, n), n].slice(0, n % 4)
const weigh = (values) => sum(values.map((value, index) => value * (index + 1)))
const isEven = (value) => value % 2 === 0

/** The naive evaluator. It throws for a failure. */
const evaluate = (at, scope) => {
  const sub = (key, inner = scope) => evaluate(at[key], inner)
  const tried = (compute) => {
    try {
      return [compute()]
    } catch {
      return []
    }
  }
  const successes = () => at.members.flatMap((member) => tried(() => evaluate(member, scope)))
  const fail = () => {
    throw new Error("failed")
  }
  const whole = (values) => (values.length === at.members.length ? sum(values) : fail())
  return {
    succeed: () => at.n,
    signal: () => at.n * 10,
    step: () => at.n,
    pay: () => at.n,
    read: () => pick(scope, at.n),
    fail,
    failingStep: fail,
    async: () => pick(scope, at.n),
    throwing: fail,
    map: () => sub("a") * 2 + 1,
    undo: () => sub("a"),
    call: () => sub("a", [pick(scope, 0)]),
    child: () => sub("a", [pick(scope, 0)]),
    loop: () => Array.from({ length: at.n % 4 }).reduce((total) => sub("a", [total]), pick(scope, 0)),
    race: () => sub("a"),
    andThen: () => (sub("a"), sub("b")),
    bind: () => sub("b", [...scope, sub("a")]),
    catch: () => tried(() => sub("a"))[0] ?? sub("b"),
    all: () => whole(successes()),
    quorum: () => whole(successes()),
    any: () => (successes().length > 0 ? 1 : fail()),
    steps: () => sum(at.members.reduce((seen, member) => [...seen, evaluate(member, seen)], scope).slice(scope.length)),
    when: () => sub(isEven(sub("a")) ? "b" : "c"),
    each: () => weigh(listFor(scope, at.n).map((item, index) => sub("a", [...scope, index, item]))),
    collect: () =>
      weigh(listFor(scope, at.n).map((item, index) => tried(() => sub("a", [...scope, index, item]))[0] ?? -1)),
    text: () => `<${pick(scope, at.n)}|${at.n}>`.length,
    branch: () => {
      const value = sub("a")
      return sub(isEven(value) ? "b" : "c", [...scope, value])
    }
  }[at.kind]()
}

const Async = Action.make("async", {
  payload: { value: Schema.optional(Schema.Number) },
  success: Schema.Number,
  timeout: "1 minute",
  retryPolicy: { ...RetryPolicy.transient, maxAttempts: 1 }
})
const asyncLayer = Async.implement(async ({ value }) => value ?? Promise.reject(new Error("fail")))

/** Where order could show in a result, as in which member of an `any` won, the plan maps that away. */
const plan = (at, scope, path, isChild = false) => {
  const sub = (key, inner = scope) => plan(at[key], inner, path + key, isChild)
  const members = () => ({ ...at.members.map((member, n) => plan(member, scope, path + n, isChild)) })
  const summed = (join) => Node.map(join, (values) => sum(Object.values(values)))
  const loop = (onError) =>
    Node.forEach(listFor(scope, at.n), (item, index) => sub("a", [...scope, index, item]), {
      concurrency: 1 + (at.n % 3),
      onError
    })
  const callee = (inChild) =>
    Flow.make(path, {
      payload: { given: Schema.Number },
      success: Schema.Number,
      error: Schema.String,
      body: ({ given }) => plan(at.a, [given], `${path}a`, inChild)
    })
  return {
    succeed: () => Node.succeed(at.n),
    signal: () => (isChild ? Node.succeed(at.n * 10) : signalled(`s${at.n}`)),
    step: () => step(path, at.n),
    pay: () => pay(path, at.n),
    read: () => step(path, pick(scope, at.n)),
    fail: () => Node.fail("fail"),
    failingStep: () => step(`fail ${path}`),
    async: () => Async.call({ value: pick(scope, at.n) }),
    throwing: () => Async.call({}),
    map: () => Node.map(sub("a"), (value) => value * 2 + 1),
    undo: () => Node.undo(sub("a"), (value) => pay(`undo ${path}`, value)),
    call: () => callee(isChild).call({ given: pick(scope, 0) }),
    child: () => callee(true).child({ given: pick(scope, 0) }),
    loop: () =>
      Flow.loop(path, {
        payload: { total: Schema.Number, left: Schema.Int },
        defaults: { left: at.n % 4 },
        success: Schema.Number,
        error: Schema.String,
        body: ({ total, left }, { again, done }) =>
          left === 0
            ? done(total)
            : Node.steps()
                .step("turn", () => plan(at.a, [total], `${path}a`, true))
                .return(({ turn }) => again({ total: turn, left: left - 1 }))
      }).call({ total: pick(scope, 0) }),
    race: () => Node.race({ loser: signalled("never"), winner: sub("a") }),
    andThen: () => Node.andThen(sub("a"), sub("b")),
    bind: () => Node.bindPlanned(sub("a"), (value) => sub("b", [...scope, value])),
    catch: () => Node.catch(sub("a"), { onFailure: () => sub("b") }),
    all: () => summed(Node.all(members())),
    quorum: () => summed(Node.quorum(at.members.length, members())),
    any: () => Node.map(Node.any(members()), () => 1),
    steps: () =>
      at.members
        .reduce(
          (chain, member, n) =>
            chain.step(`s${n}`, (earlier) => plan(member, [...scope, ...Object.values(earlier)], path + n, isChild)),
          Node.steps()
        )
        .return((all) => Node.compute(all, (values) => sum(Object.values(values)))),
    when: () =>
      Node.steps()
        .step("even", () => Node.map(sub("a"), isEven))
        .return(({ even }) =>
          Node.when(
            even,
            () => sub("b"),
            () => sub("c")
          )
        ),
    each: () => Node.map(loop("fail"), weigh),
    collect: () => Node.map(loop("collect"), (all) => weigh(all.map((one) => (one.ok ? one.value : -1)))),
    text: () => Node.map(step(path, Node.text`<${Node.text`${pick(scope, at.n)}|`}${at.n}>`), (text) => text.length),
    branch: () =>
      Node.branch(sub("a"), {
        if: isEven,
        then: (value) => sub("b", [...scope, value]),
        else: (value) => sub("c", [...scope, value])
      })
  }[at.kind]()
}

/** Every part of a plan, by the path that names its steps, and how many `times` it may run. */
const partsOf = (at, path, times = 1) => {
  const inside = ["each", "collect", "loop"].includes(at.kind) ? times * (at.n % 4) : times
  return [
    { at, path, times },
    ...["a", "b", "c"].flatMap((key) => (at[key] ? partsOf(at[key], path + key, inside) : [])),
    ...(at.members ?? []).flatMap((member, n) => partsOf(member, path + n, inside))
  ]
}

/** The steps that have run more than once for each item of the loops around them. */
const ranTooOften = (at, path, calls) =>
  partsOf(at, path).filter(
    (part) => calls.filter((call) => call === part.path || call === `fail ${part.path}`).length > part.times
  )

/** The naive rule of order: no payment of a continuation comes before a step that its producer needed. */
const paidTooSoon = (at, path, calls) =>
  partsOf(at, path)
    .filter((part) => part.at.kind === "bind" && part.times === 1)
    .flatMap((bind) => {
      const producer = partsOf(bind.at.a, `${bind.path}a`)
      // What loses a join, or stands beside a caught failure, may still be under way when the producer succeeds.
      if (producer.some((part) => ["any", "catch", "collect"].includes(part.at.kind))) return []
      const last = Math.max(...producer.map((part) => calls.indexOf(part.path)))
      const paid = partsOf(bind.at.b, `${bind.path}b`).filter((part) => part.at.kind === "pay")
      const hasFailed = producer.some((part) => calls.includes(`fail ${part.path}`))
      return paid.filter((part) => calls.includes(part.path) && (hasFailed || calls.indexOf(part.path) < last))
    })

/**
 * The naive rule of undos, for those that are not in a child: a run that completes runs none, and a run that fails runs
 * the undo of each step that it has taken, the last step's first.
 */
const checkUndos = (at, executionId, calls, hasFailed) => {
  const parts = partsOf(at, executionId)
  const children = parts.filter((part) => part.at.kind === "child" || part.at.kind === "loop")
  const undos = parts.filter(
    ({ at: { kind }, path }) => kind === "undo" && !children.some((child) => path.startsWith(child.path))
  )
  const ran = undos.filter(({ path }) => calls.includes(`undo ${path}`))
  if (!hasFailed) return expect(ran).toEqual([])
  const count = (name) => calls.filter((call) => call === name).length
  const payments = undos.filter((undo) => undo.at.a.kind === "pay")
  expect(payments.map(({ path }) => count(`undo ${path}`))).toEqual(payments.map(({ path }) => count(`${path}a`)))
  const inOrderOf = (some, call) => some.toSorted((a, b) => calls.indexOf(call(a)) - calls.indexOf(call(b)))
  const paid = payments.filter(({ path, times }) => times === 1 && calls.includes(`${path}a`))
  expect(inOrderOf(paid, ({ path }) => `undo ${path}`)).toEqual(inOrderOf(paid, ({ path }) => `${path}a`).toReversed())
}

describe("a random plan", () => {
  it("comes to the same result on the engine as on a naive evaluator, runs no step twice, and pays in order", async () => {
    const plans = []
    const Random = Flow.make("random", {
      payload: { n: Schema.Number },
      success: Schema.Number,
      error: Schema.String,
      body: ({ n }) => plans[n]
    })
    const on = await stage(asyncLayer, Interpreter.layer(Random))
    const agrees = async (at, signals) => {
      const n = plans.length
      const executionId = `run${n}:`
      plans.push(plan(at, [], executionId))
      await on.engine.run(Random.execute({ n }, { executionId, discard: true }))
      for (const signal of signals) {
        if ((await on.rests(executionId)).status !== "suspended") break
        const deferred = WaitFor.deferred(`s${signal}`)
        const token = DurableDeferred.tokenFromExecutionId(deferred, { flow: Random, executionId })
        await on.engine.run(DurableDeferred.succeed(deferred, { token, value: signal * 10 }))
      }

      const expected = Effect.runSyncExit(Effect.try(() => evaluate(at, [])))
      const outcome = await on.outcome(Random.execute({ n }, { executionId }))
      expect(outcome.error instanceof Action.StepFailed ? { error: outcome.error.message } : outcome).toEqual(
        Exit.isSuccess(expected) ? { value: expected.value } : { error: expect.stringContaining("fail") }
      )
      expect(ranTooOften(at, executionId, on.calls)).toEqual([])
      checkUndos(at, executionId, on.calls, Exit.isFailure(expected))
      expect(paidTooSoon(at, executionId, on.calls)).toEqual([])
    }
    const signals = fc.shuffledSubarray([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], { minLength: 10 })
    await fc.assert(fc.asyncProperty(shape, signals, agrees), { seed: 20_300_101, numRuns: 100 })
  })
})
