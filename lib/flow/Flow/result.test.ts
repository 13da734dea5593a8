import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { describe, expect, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { Flow, FlowRuntime } from "../index.ts"
import { FreshInstance } from "../strand.ts"

const codec = Schema.toCodecJson(Flow.Result({ success: Schema.Date, error: Schema.BigInt }))
const handoff = { flow: "next", payload: { n: 1 }, deadline: { startedAtMs: 1, deadlineMs: 2 } }

describe("a Result", () => {
  it.each([
    [
      new Flow.Complete({ exit: Exit.succeed(new Date(0)) }),
      { exit: { _tag: "Success", value: "1970-01-01T00:00:00.000Z" } }
    ],
    [new Flow.Complete({ exit: Exit.fail(5n) }), { exit: { _tag: "Failure", cause: [{ _tag: "Fail", error: "5" }] } }],
    [new Flow.Suspended({}), {}],
    [new Flow.Suspended({ cause: Cause.die("why") }), { cause: [{ _tag: "Die", defect: "why" }] }],
    [new Flow.Handoff(handoff), handoff]
  ])("goes to its stored form and back, in case %#", (result, fields) => {
    const stored = Schema.encodeSync(codec)(result)
    expect(stored).toEqual({ _tag: result._tag, ...fields })
    expect(Schema.is(Flow.ResultEncoded)(stored)).toBe(true)
    expect(Schema.decodeSync(codec)(stored)).toStrictEqual(result)
    expect([Flow.isResult(result), Flow.isResult(stored)]).toEqual([true, false])
  })

  it("refuses a handoff to no flow", () => {
    expect(Schema.is(Flow.ResultEncoded)({ _tag: "Handoff", flow: "", payload: null })).toBe(false)
  })
})

describe("intoResult", () => {
  const plain = Flow.make("flow", { payload: {}, body: () => Node.succeed(undefined) })
  const round = async (handler, flow = plain) => {
    const scope = Scope.makeUnsafe()
    const instance = new FreshInstance({ flow, executionId: "run", lineageId: "run" }, () => scope)
    const closedWith = []
    const cleanup = Flow.addFinalizer((exit) => Effect.sync(() => closedWith.push(exit)))
    const result = Flow.intoResult(Effect.flatMap(cleanup, () => handler(instance)))
    return [await Effect.runPromiseExit(Effect.provideService(result, FlowRuntime.FlowInstance, instance)), closedWith]
  }

  it.each([[Exit.succeed(1)], [Exit.fail("no")], [Exit.die("bug")]])(
    "completes, and closes the scope, in case %#",
    async (exit) => {
      expect(await round(() => exit)).toEqual([Exit.succeed(new Flow.Complete({ exit })), [exit]])
    }
  )

  it("leaves the scope open when the round suspends", async () => {
    expect(await round(Flow.suspend)).toEqual([Exit.succeed(new Flow.Suspended({})), []])
  })

  it("closes the scope with a success at a handoff", async () => {
    const next = new Flow.Handoff(handoff)
    expect(await round((instance) => Effect.sync(() => (instance.handoff = next)))).toEqual([
      Exit.succeed(next),
      [Exit.void]
    ])
  })

  it("suspends with the cause under SuspendOnFailure", async () => {
    expect(await round(() => Effect.fail("no"), plain.annotate(Flow.SuspendOnFailure, true))).toEqual([
      Exit.succeed(new Flow.Suspended({ cause: Cause.die("no") })),
      []
    ])
  })

  it("lets a defect escape without CaptureDefects", async () => {
    const [exit] = await round(() => Effect.die("bug"), plain.annotate(Flow.CaptureDefects, false))
    expect(exit).toEqual(Exit.die("bug"))
  })
})
