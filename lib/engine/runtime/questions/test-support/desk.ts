/** A run named "run", the deploys that it lives through, and whoever answers its questions. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { FlowRuntime } from "../../../../flow/FlowRuntime/port.ts"
import { Action, HumanTask } from "../../../../flow/index.ts"
import { Reader } from "../../../../store/Reader.ts"
import { flowOf, makeSteps } from "../../../test-support/steps.ts"
import { makeWorld, operator } from "../../../test-support/world.ts"

export const approve = (more = {}) =>
  HumanTask.action.call({ name: "Approve", kind: "confirm", prompt: "Go on?", ...more })

/** Asks from inside a step's implementation. */
export const approveInStep = (more = {}) =>
  Effect.flatMap(FlowRuntime, ({ builtIn }) =>
    builtIn(HumanTask.tag).action({ name: "Approve", kind: "confirm", prompt: "Go on?", ...more })
  )

/** A code gives the body of the flow. `pay(amount)` is an irreversible step that notes its amount. */
export const openDesk = async (first, database?: string) => {
  const world = await makeWorld(database)
  const paid = []
  const Pay = Action.make("pay", { payload: { amount: Schema.Any }, tier: "irreversible" })
  const Fulfil = Action.make("fulfil", { payload: { amount: Schema.Any } })
  const Mail = Action.make("mail", { payload: { amount: Schema.Any } })
  const note = (amount) => Effect.sync(() => void paid.push(amount))
  const tools = {
    pay: (amount) => Pay.call({ amount }),
    mail: (amount) => Mail.call({ amount }),
    payInside: (amount) => Fulfil.call({ amount }),
    payInline: (amount) => Action.make({ name: "pay inline", tier: "irreversible", execute: note(amount) })
  }
  let engine, flow
  const rest = async (id = "run") => {
    const busy = { where: { status: { in: ["pending", "running"] } } }
    await engine.until(async () => !(await world.client.run.count(busy)))
    return (await world.runRow(id)).status
  }
  const deploy = async (code) => {
    await engine?.crash()
    const steps = makeSteps()
    flow = flowOf(code({ ...tools, step: steps.step }))
    const paying = Layer.mergeAll(
      Pay.toLayer(({ amount }) => note(amount)),
      Fulfil.toLayer(({ amount }) => tools.payInline(amount)),
      Mail.toLayer(() => Effect.void)
    )
    engine = await world.start(Layer.merge(steps.layer(flow), paying))
  }
  const begin = (id = "run") => engine.run(flow.execute({}, { executionId: id, discard: true })).then(() => rest(id))
  const questions = async () => {
    const where = { state: "open", reason: "approval" }
    const waits = await world.client.wait.findMany({ where, orderBy: { id: "asc" } })
    return waits.map(({ id, name, wakeAt, detail }) => ({ ...JSON.parse(detail).question, id, wait: name, wakeAt }))
  }
  const control = (use) => engine.run(use(engine.control))
  const preview = (choices = {}, id = "run") => control(({ adoptions }) => adoptions.preview(id, choices))
  await deploy(first)
  if (!database) await begin()
  return {
    world,
    paid,
    rest,
    deploy,
    begin,
    questions,
    control,
    preview,
    until: (ask) => engine.until(ask),
    run: (effect) => engine.run(effect),
    /** Answers the oldest open question, or the one with this id. */
    answer: async (value = true, { id, revision } = {}) => {
      id ??= (await questions())[0].id
      await control((to) => to.answer(id, value, { ...operator, revision }))
      return rest()
    },
    signal: (name = "go", id = "run") => control((to) => to.signal(id, name, null, operator)).then(() => rest(id)),
    check: async (id = "run") => {
      const { no } = await world.runRow(id)
      return control((to) => to.checkRun(new Reader(world.client), no))
    },
    /** Consents to all that needs it. */
    adopt: async (choices = {}, id = "run") => {
      const { state, steps } = await preview(choices, id)
      const consent = steps.filter((step) => step.needsConsent).map((step) => step.id)
      await control(({ adoptions }) => adoptions.adopt(id, { state, choices, consent }, operator))
      return rest(id)
    }
  }
}
