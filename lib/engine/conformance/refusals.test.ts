import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, Interpreter } from "../../flow/index.ts"
import { Node, Planned } from "../../plan/index.ts"
import { flowOf, launch, launchHandler, resultOf, signalled, Step, step } from "./test-support/stage.ts"

const refusal = (code, node) => ({ defect: { _tag: "@smthrs/flow/InterpreterError", code, flow: "flow", node } })
const Versioned = (implementationVersion) => Action.make("versioned", { payload: {}, implementationVersion })

describe("the interpreter refuses, before any dispatch,", () => {
  const refuses = async (node, ...layers) => {
    const arms = { if: () => true, then: () => Node.succeed(1), else: () => node }
    const run = await launch(Node.branch(step("first"), arms), {}, ...layers)
    const result = await run.result()
    return run.calls.length === 0 ? result : run.calls
  }

  it("a graph with a diagnostic", async () => {
    expect(await refuses(Node.bindPlanned(step("a"), () => "no node"))).toMatchObject(
      refusal("incomplete_graph", "root.flow.else")
    )
  })

  it("two nodes with one id", async () => {
    expect(await refuses(Node.all({ a: Node.all({ b: step("1") }), "a.all.b": step("2") }))).toMatchObject(
      refusal("duplicate_node_id", "root.flow.else.all.a.all.b")
    )
  })

  it("an action without an implementation", async () => {
    expect(await refuses(Versioned().call({}))).toMatchObject(refusal("unresolved_action", "root.flow.else"))
  })

  it("an implementation at another version", async () => {
    const layer = Versioned("1").toLayer(() => Effect.void, { implementationVersion: "1" })
    expect(await refuses(Versioned("2").call({}), layer)).toMatchObject(
      refusal("implementation_version_mismatch", "root.flow.else")
    )
  })

  it("an implementation that names no version", async () => {
    expect(
      await refuses(
        Versioned("2").call({}),
        Versioned().toLayer(() => Effect.void)
      )
    ).toMatchObject(refusal("missing_implementation_version", "root.flow.else"))
  })

  it("a reference to no node", async () => {
    expect(await refuses(step("a", Planned.make("nowhere")))).toMatchObject(
      refusal("unresolved_reference", "root.flow.else")
    )
  })

  it("a map without a function", async () => {
    expect(await refuses(Node.map(step("a"), null))).toMatchObject(refusal("missing_operation", "root.flow.else"))
  })

  it("a node too large for a page", async () => {
    const name = "n".repeat(Interpreter.maximumPageBytes)
    expect(await refuses(Node.all({ [name]: step("a") }))).toMatchObject(
      refusal("node_record_too_large", `root.flow.else.all.${name}`)
    )
  })

  it("a step outside its flow's envelope", async () => {
    const envelope = (writes) => ({ effects: { reads: [], writes, mode: "hermetic", onConflict: "fail" } })
    const Outer = flowOf(flowOf(step("a"), "inner", envelope(["etc/**"])).call({}), "outer", envelope(["out/**"]))
    expect(await refuses(Outer.call({}))).toMatchObject({
      defect: { code: "incomplete_graph", message: expect.stringContaining("effect_outside_envelope") }
    })
  })
})

describe("the interpreter refuses, during the walk,", () => {
  it("to go on past a handoff", async () => {
    const run = await launch(Node.andThen(flowOf(step("next"), "next").to({}), step("after")))
    expect(await run.result()).toMatchObject(refusal("unsupported_call", "root.flow.andThen"))
    expect(run.calls).toEqual([])
  })

  it("a reference to an arm that was not taken", async () => {
    const choice = Node.branch(step("a"), { if: () => true, then: () => step("b"), else: () => step("c") })
    expect(await resultOf(Node.andThen(choice, step("d", Planned.make("root.flow.andThen.else"))))).toMatchObject({
      defect: { code: "unresolved_reference" }
    })
  })

  it("a join whose recorded winner is no longer a member", async () => {
    let winner = "a"
    const plan = () => Node.andThen(Node.race({ [winner]: Node.succeed(1), other: step("slow") }), signalled("go"))
    const walked = Effect.suspend(() => Interpreter.interpret(plan()))
    const run = await launchHandler(Effect.map(Effect.flip(walked), ({ code, node }) => ({ code, node })))
    await run.rests()
    winner = "b"
    await run.signal("go")
    expect(await run.result()).toEqual({ value: { code: "join_mismatch", node: "root.andThen" } })
  })
})

describe("a body's own mistakes", () => {
  it("fail its first drive with the GraphBuildError", async () => {
    expect(await resultOf(Node.bindPlanned(step("a"), (a) => step(JSON.stringify(a))))).toMatchObject({
      defect: { _tag: "@smthrs/plan/GraphBuildError", code: "planned_value_computed" }
    })
  })

  it("are a defect when a planned value does not fit the payload that it lands in", async () => {
    const run = await launch(Node.bindPlanned(step("a", 5), (name) => Step.call({ name })))
    expect((await run.result()).defect.message).toContain('The payload of the action "step" does not fit')
    expect(run.calls).toEqual(["a"])
  })

  it("are a defect when a planned value does not fit the payload of an inline flow", async () => {
    const Inner = Flow.make("inner", {
      payload: { cents: Schema.Number.check(Schema.isGreaterThan(0)) },
      body: ({ cents }) => step("pay", cents)
    })
    const run = await launch(Node.bindPlanned(step("a", -5), (cents) => Inner.call({ cents })))
    expect((await run.result()).defect?.message).toContain('The payload of the flow "inner" does not fit')
    expect(run.calls).toEqual(["a"])
  })

  it("are a defect when the result does not fit the flow's schema", async () => {
    const { defect } = await resultOf(flowOf(step("text"), "flow", { success: Schema.Number }))
    expect(defect.message).toContain('The result of the flow "flow" does not fit')
  })
})
