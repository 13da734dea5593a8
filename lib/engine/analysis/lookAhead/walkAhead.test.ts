import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Flow, Graph } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { operator } from "../../test-support/world.ts"
import { inOrder, park, signal, wrapped } from "../adopt/test-support/park.ts"
import { WalkAhead } from "./walkAhead.ts"

const choose = (subject, test, then, otherwise) =>
  Node.branch(subject, { if: test, then: () => then, else: () => otherwise })
const giving = (node, value) => inOrder(node, Node.succeed(value))
const throwing = () => {
  throw new Error("Out of range")
}

/** Previews a resume that lets the run past its first signal, and then resumes it. */
const previewAndResume = async (code) => {
  const run = await park(code)
  const { control, run: now } = run.engine()
  await now(control.quarantine("run", { ...operator, reason: "A look" }))
  await run.signal()
  const { outcome, calls } = await now(control.previewResume("run"))
  await run.engine().resume()
  const status = await run.rest()
  return { outcome, status, sure: calls.flatMap(({ action, will }) => (will ? action : [])), ran: run.calls() }
}

describe("a preview, beyond a step that has yet to run,", () => {
  const strict = Flow.make("strict", { payload: { n: Schema.Number }, body: () => Node.succeed(undefined) })

  it.each([
    ["a map that throws", () => Node.map(Node.succeed(1), throwing)],
    ["a predicate that throws", () => choose(Node.succeed(1), throwing, Node.succeed(1), Node.succeed(2))],
    ["an inline flow whose payload does not fit", () => Node.bindPlanned(Node.succeed("x"), (n) => strict.call({ n }))]
  ])("knows that no catch takes %s", async (_, broken) => {
    const seen = await previewAndResume((step) =>
      inOrder(signal(), step("first")(), Node.catch(broken(), { onFailure: () => step("recover")() }))
    )
    expect(seen).toEqual({ outcome: "fails", status: "failed", sure: ["first"], ran: ["first"] })
  })

  it.each([
    ["takes", "declined", { outcome: "completes", status: "completed" }, ["first", "recover"]],
    ["passes over", 402, { outcome: "fails", status: "failed" }, ["first"]]
  ])("knows that a catch %s an error by its schema", async (_, error, ending, ran) => {
    const seen = await previewAndResume((step) => {
      const caught = Node.catch(Node.fail(error), { error: Schema.String, onFailure: () => step("recover")() })
      return inOrder(signal(), step("first")(), caught)
    })
    expect(seen).toEqual({ ...ending, sure: ran, ran })
  })

  it("keeps to the arm that the run has taken, though the predicate now says otherwise", async () => {
    const clock = { isOpen: true }
    const seen = await previewAndResume((step) => {
      const [first, second, closed] = [step("first"), step("second"), step("closed")]
      const isOpen = () => clock.isOpen
      const closing = Node.map(signal(), () => (clock.isOpen = false))
      return inOrder(choose(Node.succeed(1), isOpen, inOrder(closing, first()), closed()), second())
    })
    const ran = ["first", "second"]
    expect(seen).toEqual({ outcome: "completes", status: "completed", sure: ran, ran })
  })
})

describe("an adoption", () => {
  /** The actions that it says may run, for a run that waits at its first signal. */
  const previewMoved = async (code) => {
    const run = await park(code)
    await run.deploy((step) => wrapped(code(step)))
    const { toRun, current, wouldFail } = await run.preview()
    const idOf = ({ parent, segment }) => (parent === undefined ? "" : idOf(current.nodes[parent])) + segment
    return { wouldFail, toRun: current.nodes.filter((node) => toRun.includes(idOf(node))).map(({ action }) => action) }
  }

  it("does not guess the winner of a race that is still open", async () => {
    const seen = await previewMoved((step) => {
      const race = Node.race({ yes: giving(signal("yes"), true), no: giving(signal("no"), false) })
      return choose(race, Boolean, step("pay")(), step("decline")())
    })
    expect(seen.toRun).toEqual(["pay", "decline"])
  })

  it("lists the arm of a catch whose steps may still fail", async () => {
    const seen = await previewMoved((step) =>
      Node.catch(giving(inOrder(signal(), step("pay")()), "paid"), { onFailure: () => step("refund")() })
    )
    expect(seen.toRun).toEqual(["pay", "refund"])
  })

  it("does not go on past a failure whose error is not known yet", async () => {
    const seen = await previewMoved((step) => inOrder(Node.bindPlanned(signal(), Node.fail), step("pay")()))
    expect(seen).toEqual({ wouldFail: true, toRun: [] })
  })
})

it("a plan that is nested almost as deeply as any may be is walked to its end", () => {
  const graph = Graph.build(inOrder(...Array.from({ length: 990 }, (_, n) => Node.succeed(n))))
  const walk = Effect.runSync(WalkAhead.of(graph, { predictCall: () => Effect.die("There are no calls") }))
  expect(walk.predictionOf(walk.root).result).toEqual({ value: 989 })
})
