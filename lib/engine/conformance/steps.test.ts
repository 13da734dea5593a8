import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Flow, HumanTask, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { maskDetail } from "../../store/secrets/waits.ts"
import { confirm, flowOf, id, launch, pay, resultOf, signalled, step } from "./test-support/stage.ts"

const withResult = (value, use) =>
  Node.steps()
    .step("got", () => Node.map(step("get"), () => value))
    .return(({ got }) => use(got))

describe("Node.steps", () => {
  it("runs its steps in order, and each once across a crash", async () => {
    const run = await launch(
      Node.steps()
        .step("order", () => step("look up", { cents: 500 }))
        .step("go", () => signalled("go"))
        .step("side", () => Node.all({ sealed: step("unrelated") }))
        .step("paid", ({ order }) => pay("pay", order.cents))
        .return((all) => all)
    )
    await run.rests()
    expect(run.calls).toEqual(["look up"])
    await run.restart()
    await run.signal("go", 1)
    expect(await run.result()).toEqual({
      value: { order: { cents: 500 }, go: 1, side: { sealed: "unrelated" }, paid: 500 }
    })
    expect(run.calls).toEqual(["look up", "unrelated", "pay"])
  })

  it("stops at a step that fails", async () => {
    const run = await launch(
      Node.steps()
        .step("a", () => step("fail"))
        .step("b", () => pay("pay"))
        .return(() => 1)
    )
    expect([await run.result(), run.calls]).toEqual([{ error: "fail" }, ["fail"]])
  })

  const leaving = (early) =>
    Node.steps()
      .step("leave", () => early)
      .step("paid", () => pay("pay"))
      .return(() => "paid")

  it("ends its flow at a step that gives Flow.done, from any depth", async () => {
    const run = await launch(leaving(leaving(Node.when(step("ask", true), () => Flow.done("left")))))
    expect([await run.result(), run.calls]).toEqual([{ value: "left" }, ["ask"]])
  })

  it.each([
    ["the answer", (no) => Node.when(no, () => Flow.done("left")), [], ["next"]],
    ["a step", () => Node.when(step("look", true), () => Flow.done("left")), ["next", "maybe"], ["next", "maybe"]]
  ])("foresees whether it ends early, where %s decides that", async (_, leave, ifTrue, ifFalse) => {
    const run = await launch(
      Node.steps()
        .step("no", () => confirm("Stop"))
        .step("leave", ({ no }) => leave(no))
        .step("paid", () => pay("pay"))
        .return(() => 1)
    )
    await run.rests()
    const [wait] = await run.world.waits(id)
    const foresee = async (answer) =>
      (await run.engine.run(run.engine.control.foresee(wait.id, answer))).steps.map(({ when }) => when)
    expect([await foresee(true), await foresee(false)]).toEqual([ifTrue, ifFalse])
  })

  it("goes on after an inline flow's own Flow.done", async () => {
    expect(await resultOf(leaving(flowOf(leaving(Flow.done(1)), "inner").call({})))).toEqual({ value: "paid" })
  })

  it("refuses to drop its later steps for an inline flow's handoff", async () => {
    const Next = flowOf(Node.succeed("next"), "next")
    const run = await launch(leaving(flowOf(Next.to({}), "inner").call({})), {}, Interpreter.layer(Next))
    expect(JSON.stringify(await run.result())).toMatch(/must end its round/)
  })

  it("stops before a step whose builder tests a result in a way that only the real one shows", async () => {
    const decide = ((word) => (word === "se" + "same" ? step("open") : pay("pay"))).bind(null)
    const run = await launch(
      Node.steps()
        .step("word", () => Node.map(step("get"), () => "sesame"))
        .step("act", ({ word }) => decide(word))
        .return(() => 1)
    )
    expect([JSON.stringify(await run.result()), run.calls]).toEqual([expect.stringMatching(/the real result/), ["get"]])
  })
})

describe("Node.when", () => {
  const choose = (condition) => Node.when(condition, () => pay("pay"))

  it.each([
    [true, "pay"],
    [false, undefined]
  ])("takes the arm for %s, planned or plain", async (condition, paid) => {
    const plan = Node.all({ planned: withResult(condition, choose), plain: choose(condition) })
    const joined = Node.map(plan, ({ planned, plain }) => JSON.stringify([planned, plain]))
    expect(await resultOf(joined)).toEqual({ value: JSON.stringify([paid, paid]) })
  })

  it.each([["false"], [{ approved: false }], [undefined]])("does not take %j for a boolean", async (value) => {
    const run = await launch(withResult(value, choose))
    expect([(await run.result()).defect.message, run.calls]).toEqual([expect.stringMatching(/true or false/), ["get"]])
  })
})

describe("Node.text", () => {
  it("fills in its parts, also through another text and an inline flow", async () => {
    const Say = Flow.make("say", {
      payload: { words: Schema.String },
      success: Schema.Json,
      body: ({ words }) => step("say", Node.text`"${words}"`)
    })
    const said = withResult({ cents: 12.5, ok: false, at: new Date(0) }, ({ cents, ok, at }) =>
      Say.call({ words: Node.text`${cents} ${Node.text`is ${ok}`} on ${at}, ${7n}` })
    )
    expect(await resultOf(said)).toEqual({ value: '"12.5 is false on 1970-01-01T00:00:00.000Z, 7"' })
  })

  it("keeps a prompt as it is, and says which parts of it are values", async () => {
    const ask = ({ who }) =>
      HumanTask.action.call({ name: "q", kind: "confirm", prompt: Node.text`Pay ${Node.text`**${who}**`} ${5}?` })
    const run = await launch(withResult({ who: "*Ann*" }, ask))
    await run.rests()
    const [{ detail }] = await run.world.waits(id)
    expect(detail.question).toMatchObject({
      prompt: "Pay ***Ann*** 5?",
      promptParts: ["Pay **", "*Ann*", "** ", "5", "?"]
    })
    for (const password of ["*Ann*", "Ann*** 5"]) {
      expect(JSON.stringify(maskDetail({ ...detail, passwords: [password] }).question)).not.toContain("Ann")
    }
  })

  it.each([
    [{ cents: 1 }, /of the type object/],
    [undefined, /is undefined/],
    [Redacted.make("hunter2"), /a secret/]
  ])("does not write %s", async (value, message) => {
    expect(() => Node.text`${value}`).toThrow(message)
    const run = await launch(withResult({ value }, (got) => pay("pay", Node.text`Pay ${got.value}`)))
    expect([(await run.result()).defect.message, run.calls]).toEqual([expect.stringMatching(message), ["get"]])
  })
})

describe("a function that the plan runs", () => {
  it("may not give a node for a value, which would be dropped without a word", async () => {
    const { defect } = await resultOf(
      Node.andThen(
        Node.compute(1, (n) => pay("pay", n)),
        step("receipt")
      )
    )
    expect(defect.message).toContain("gave a node, which would never run")
  })

  it.each([
    ["a promise", async () => false],
    ["a node", () => Node.succeed(false)]
  ])("may not give %s for a decision, which would count as a yes", async (what, decide) => {
    const plan = Node.branch(step("look"), { if: decide, then: () => pay("pay"), else: () => step("stop") })
    expect((await resultOf(plan)).defect.message).toContain(`gave ${what}, not true or false`)
  })

  it("does not reorder a loop that is under way by sorting its list", async () => {
    const plan = Node.bindPlanned(step("list", [3, 1, 2]), (list) =>
      Node.forEach(
        list,
        (n) =>
          Node.andThen(
            Node.compute(list, (real) => real.sort((a, b) => a - b)),
            pay("pay", n)
          ),
        { concurrency: 1 }
      )
    )
    expect(await resultOf(plan)).toEqual({ value: [3, 1, 2] })
  })
})
