/** An engine on which runs fail and are retried, with steps that fail until they are mended. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Node } from "../../../../plan/index.ts"
import { deploymentOf } from "../../../../testing/deployment.ts"
import { flowOf, makeSteps } from "../../../test-support/steps.ts"
import { makeWorld, operator } from "../../../test-support/world.ts"

export const irreversible = { tier: "irreversible" }
export const keyed = { tier: "irreversible", idempotencyKey: "order-1" }
const idsOf = (things) => things.map(({ id }) => id)
export const chain = (...nodes) => nodes.reduce((first, next) => Node.andThen(first, next))

/** `code` is given `step`, and gives a flow's body. `broken` names the steps that fail. */
export const makeBench = async (code, ...broken) => {
  const world = await makeWorld()
  const failing = new Set(broken)
  const steps = makeSteps()
  const step = (name, policies, body = Effect.succeed(name)) =>
    steps.step(
      name,
      policies,
      Effect.suspend(() => (failing.has(name) ? Effect.fail(`${name} failed`) : body))
    )
  let [engine, flow] = []
  const deploy = async (version) => {
    await engine?.stop()
    const made = version(step)
    const [first, ...layers] = typeof made === "function" ? [flowOf(made)] : made
    flow = first
    engine = await world.start(Layer.mergeAll(steps.layer(flow), ...layers), { deployment: deploymentOf(version) })
  }
  await deploy(code)

  /** The node that calls this action or flow. */
  const pointOf = async (id, action, round) => {
    const { plan } = await world.history(id, round)
    return { node: plan.ids[plan.nodes.findIndex((node) => node.action === action)] ?? action, round }
  }
  const preview = async (action, id = "run", round, undone) =>
    engine.run(engine.control.retries.preview(id, { ...(await pointOf(id, action, round)), undone }))
  const send = async (action, request, { id = "run", round, by = operator } = {}) =>
    engine.run(engine.control.retries.retry(id, { ...(await pointOf(id, action, round)), consent: [], ...request }, by))
  /** Gives every consent that is asked for, and the new run's id. Every step stands but those of `undoneActions`. */
  const start = async (action, id = "run", round, undoneActions = []) => {
    const first = await preview(action, id, round)
    const undone = idsOf(first.doubts.filter((doubt) => undoneActions.includes(doubt.action)))
    const { state, repeats, doubts } = undone.length > 0 ? await preview(action, id, round, undone) : first
    const consent = idsOf(repeats.filter(({ needsConsent }) => needsConsent))
    return send(
      action,
      { state, consent, undone, stands: idsOf(doubts.filter((doubt) => !doubt.undone)) },
      { id, round }
    )
  }

  return {
    world,
    steps,
    failing,
    deploy,
    preview,
    send,
    start,
    engine: () => engine,
    begin: async (id = "run") => {
      await engine.run(flow.execute({}, { executionId: id, discard: true }))
      return engine.rests(id)
    },
    /** Mends every step, retries, and gives the new run once it rests, with the steps that it called. */
    retry: async (action, id, round, undoneActions) => {
      failing.clear()
      const before = steps.calls.length
      const runId = await start(action, id, round, undoneActions)
      const run = await engine.reaches(runId, "quarantined", "completed", "failed")
      return { ...run, calls: steps.calls.slice(before) }
    },
    signal: (id, name, value = null) => engine.run(engine.control.signal(id, name, value, operator)),
    cancel: async (id = "run") => {
      await engine.run(engine.control.cancel(id, operator))
      await engine.reaches(id, "cancelled")
    },
    answer: async (id, value, actor) => {
      const question = await engine.until(async () => (await world.waits(id)).find(({ detail }) => detail.question))
      await engine.run(engine.control.answer(question.id, value, { actor }))
    },
    keysOf: (name) => steps.keys.filter((_, at) => steps.calls[at] === name)
  }
}

/** Each step's effect, or the reason why it is not kept. */
export const fatesOf = ({ steps }) =>
  Object.fromEntries(steps.map(({ action, effect, because }) => [action, effect === "repeat" ? because : effect]))

/** Each repeat as its action, its state, its key, and whether it needs consent. */
export const repeatsOf = ({ repeats }) =>
  repeats.map(({ action, state, key, needsConsent }) => [action, state, key, needsConsent])
