import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, HumanTask, Sleep } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { deploymentOf } from "../../../testing/deployment.ts"
import { flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const ask = (more = {}) => HumanTask.action.call({ name: "q", kind: "confirm", prompt: "Pay?", ...more })
const charge = (step, policies = {}) => step("charge", { tier: "irreversible", ...policies })

/** A charge, a question, and a receipt. An edit replaces any of the three. */
const version = (edit) => (step) => {
  const parts = { first: () => charge(step)(100), question: ask, last: () => step("receipt")(), ...edit(step) }
  const [first, question, last] = [parts.first(), parts.question(), parts.last()]
  return () => (parts.around ?? ((plan) => plan))(first.pipe(Node.andThen(question), Node.andThen(last)))
}
const unedited = version(() => ({}))

/** Parks a run on its question, deploys other code, and then answers. */
const deploy = async (before, after) => {
  const world = await makeWorld()
  const calls = []
  const boot = async (code) => {
    const steps = makeSteps()
    const made = code(steps.step)
    const flow = typeof made === "function" ? flowOf(made) : made
    const engine = await world.start(steps.layer(flow), { deployment: deploymentOf(code) })
    const stop = async () => {
      await engine.stop()
      calls.push(...steps.calls)
    }
    return { ...engine, flow, stop }
  }
  const first = await boot(before)
  await first.run(first.flow.execute({}, { executionId: "run", discard: true }))
  await first.until(
    async () =>
      (await world.runRow("run")).waitReason === "approval" &&
      !(await world.client.run.count({ where: { status: { in: ["pending", "running"] } } }))
  )
  await first.stop()

  const second = await boot(after)
  const question = (await world.waits("run")).find(({ reason }) => reason === "approval")
  await second.run(second.control.answer(question.id, true, operator))
  const { status } = await second.reaches("run", "completed", "failed", "quarantined")
  await second.stop()
  return { world, boot, calls, status }
}

describe("code that changes under a parked run", () => {
  it.each([
    ["nothing but the process", () => ({}), ["receipt"]],
    ["a step that has not been reached", (step) => ({ last: () => step("letter")("new input") }), ["letter"]],
    [
      "more steps where none has begun",
      (step) => ({ last: () => Node.all({ a: step("a")(), b: step("b")() }) }),
      ["a", "b"]
    ],
    ["the assignees of the open question", () => ({ question: () => ask({ assignees: ["finance"] }) }), ["receipt"]],
    [
      "a recorded result's schema, for one that it fits",
      (step) => ({ first: () => charge(step, { success: Schema.String })(100) }),
      ["receipt"]
    ],
    [
      "a finished step's body and retry policy",
      (step) => ({
        first: () =>
          step(
            "charge",
            { tier: "irreversible", retryPolicy: { initialMs: 1, factor: 1, maxMs: 1 } },
            Effect.die("no")
          )(100)
      }),
      ["receipt"]
    ]
  ])("lets it go on after an edit to %s", async (_, edit, later) => {
    const { status, calls } = await deploy(unedited, version(edit))
    expect(status).toBe("completed")
    expect(calls).toEqual(["charge", ...later])
  })

  it("records the new graph as the next generation", async () => {
    const { world } = await deploy(
      unedited,
      version((step) => ({ last: () => Node.all({ a: step("a")() }) }))
    )
    const { plan, nodes } = await world.history("run")
    expect(plan.generation).toBe(1)
    expect([nodes.get("root.flow.andThen.andThen"), nodes.get("root.flow.then.all.a")]).toEqual(["built", "built"])
  })

  const throwing = () => () => {
    throw new Error("A bad deploy")
  }

  it.each([
    [
      "is wrapped in a map",
      version(() => ({ around: (plan) => Node.map(plan, (value) => value) })),
      /no longer comes to it/
    ],
    ["gives a step another input", version((step) => ({ first: () => charge(step)(999) })), /another input/],
    ["puts another action there", version((step) => ({ first: () => step("other")(100) })), /now belongs to "other"/],
    [
      "changes a tier",
      version((step) => ({ first: () => charge(step, { tier: "sealed" })(100) })),
      /now declared sealed/
    ],
    [
      "raises a version",
      version((step) => ({ first: () => charge(step, { implementationVersion: "2" })(100) })),
      /version 2/
    ],
    ["adds a key", version((step) => ({ first: () => charge(step, { idempotencyKey: "k" })(100) })), /idempotency key/],
    [
      "cannot decode a result",
      version((step) => ({ first: () => charge(step, { success: Schema.Boolean })(100) })),
      /no longer fits/
    ],
    ["asks another kind of question", version(() => ({ question: () => ask({ kind: "ask" }) })), /another input/],
    ["drops the question", version(() => ({ question: () => Node.succeed(true) })), /system\/human-task/],
    ["has a body that throws", throwing, /A bad deploy/],
    [
      "lacks an implementation",
      version(() => ({ last: () => Action.make("absent", { payload: {} }).call({}) })),
      /no implementation/
    ],
    [
      "cannot decode the payload",
      (step) => Flow.make("flow", { payload: { more: Schema.String }, success: Schema.Any, body: unedited(step) }),
      /payload/
    ]
  ])(
    "quarantines it if the new plan %s, and it goes on with its answer once the old code is back",
    async (_, after, message) => {
      const { world, boot, status, calls } = await deploy(unedited, after)
      expect(status).toBe("quarantined")
      expect(await world.quarantines("run")).toMatchObject([
        { cause: "plan_changed", message: expect.stringMatching(message) }
      ])
      expect(calls).toEqual(["charge"])

      const restored = await boot(unedited)
      await restored.reaches("run", "completed")
      await restored.stop()
      expect(calls).toEqual(["charge", "receipt"])
    }
  )

  const decided = (build) => (flag) => version((step) => ({ first: () => build(step, flag) }))
  const branch = decided((_, flag) =>
    Node.branch(Node.succeed(1), { if: () => flag, then: () => Node.succeed(1), else: () => Node.succeed(2) })
  )
  const recovery = decided((_, flag) =>
    Node.catch(flag ? Node.fail("no") : Node.succeed(1), { onFailure: () => Node.succeed(2) })
  )
  const filter = decided((_, flag) =>
    Node.catch(Node.fail("no"), { error: flag ? Schema.String : Schema.Number, onFailure: () => Node.succeed(2) })
  )
  const join = decided((_, flag) =>
    Node.race({ [flag ? "now" : "renamed"]: Node.succeed(1), later: Sleep.action.call({ millis: 1e6 }) })
  )
  const mapped = decided((step, flag) => Node.map(charge(step)(), (value) => (flag ? value : JSON.parse("{"))))
  const child = decided((_, flag) =>
    Flow.make("child", { payload: { flag: Schema.Boolean }, body: () => Node.succeed(undefined) }).child({ flag })
  )
  const gated = decided((step, flag) => Node.all({ a: charge(step)(), ...(flag ? {} : { b: step("new")() }) }))

  it.each([
    ["a branch would go the other way", branch],
    ["a catch would no longer be needed", recovery],
    ["a catch would no longer recover", filter],
    ["a decided race has other members", join],
    ["a map that had passed would throw", mapped],
    ["a child would get another id", child],
    ["a new step comes before one that has begun", gated]
  ])("quarantines it if %s, and only then", async (_, code) => {
    const changed = await deploy(code(true), code(false))
    expect(await changed.world.quarantines("run")).toMatchObject([{ cause: "plan_changed" }])
    expect(changed.calls.filter((name) => name !== "charge")).toEqual([])
    expect((await deploy(code(true), code(true))).status).toBe("completed")
  })
})

it("holds a run whose child has begun, though the node that now has its address would end the plan at once", async () => {
  const world = await makeWorld()
  const boot = async (hasChild) => {
    const steps = makeSteps()
    const pay = charge(steps.step)
    const child = flowOf(() => Node.andThen(pay(100), ask()), "child")
    const flow = flowOf(() => (hasChild ? child.child({}) : Node.succeed("nothing to pay")))
    return { flow, ...(await world.start(steps.layer(flow), { deployment: String(hasChild) })) }
  }
  const first = await boot(true)
  await first.run(first.flow.execute({}, { executionId: "run", discard: true }))
  await first.until(async () => (await world.client.run.count({ where: { status: "suspended" } })) === 2)
  await first.stop()

  const second = await boot(false)
  await second.run(second.flow.resume("run"))
  expect(await second.reaches("run", "completed", "quarantined")).toMatchObject({ status: "quarantined" })
})
