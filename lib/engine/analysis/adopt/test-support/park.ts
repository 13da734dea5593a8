/** One run that is parked, and the deploys that it lives through. */
import * as Effect from "effect/Effect"
import { Graph, HumanTask, WaitFor } from "../../../../flow/index.ts"
import { Node } from "../../../../plan/index.ts"
import { boot } from "../../../test-support/steps.ts"
import { makeWorld, operator } from "../../../test-support/world.ts"

export const irreversible = { tier: "irreversible" }
export const ask = (more = {}) => HumanTask.action.call({ name: "q", kind: "json", prompt: "Go on?", ...more })
export const signal = (name = "go") => WaitFor.action.call({ name })
export const inOrder = (...nodes) => nodes.reduceRight((next, node) => Node.andThen(node, next))
export const wrapped = (node) => Node.map(node, (value) => value)

/** Parks a run on the first code. Each `deploy` then restarts on another. A code gives the body's node. */
export const park = async (first) => {
  const world = await makeWorld()
  const earlier = []
  let engine
  const rest = async () => {
    await engine.until(
      async () => !(await world.client.run.count({ where: { status: { in: ["pending", "running"] } } }))
    )
    return (await world.runRow("run")).status
  }
  const deploy = async (code) => {
    await engine?.stop()
    earlier.push(...(engine?.steps.calls ?? []))
    engine = await boot(world, (step) => {
      const node = code(step)
      // Steps that a builder declares must be known before the engine starts.
      Graph.build(node)
      return () => node
    })
  }
  const preview = (choices = {}) => engine.run(engine.control.adoptions.preview("run", choices))
  const command = async ({ choices = {}, consent = [], state } = {}) =>
    engine.control.adoptions.adopt("run", { state: state ?? (await preview()).state, choices, consent }, operator)
  await deploy(first)
  await engine.begin()
  await rest()
  return {
    world,
    deploy,
    preview,
    rest,
    engine: () => engine,
    calls: () => [...earlier, ...engine.steps.calls],
    fates: async (choices) =>
      (await preview(choices)).steps.map(({ action, fate, because }) => [action, because ?? fate]),
    adopt: async (terms) => engine.run(await command(terms)).then(rest),
    /** Lets each step run that is held, in any run, because it may repeat another. */
    letRepeat: async () => {
      for (const { runNo, detail } of await world.client.quarantine.findMany({ where: { cause: "may_repeat" } })) {
        const { id } = await world.client.run.findUniqueOrThrow({ where: { no: runNo } })
        const keys = JSON.parse(detail).steps.map(({ key }) => key)
        await engine.run(engine.control.decideRepeat(id, keys, "run", operator))
      }
      return rest()
    },
    refusal: async (terms) => engine.run(Effect.flip(await command(terms))),
    signal: (name = "go", value = null) => engine.signal(name, value).then(rest),
    answer: async (value = true) => {
      const { id } = (await world.waits("run")).find(({ reason }) => reason === "approval")
      return engine.run(engine.control.answer(id, value, operator)).then(rest)
    },
    result: async () => (await engine.result()).value
  }
}

export const dump = ({ client }) =>
  Promise.all(["run", "entry", "wait", "plan", "quarantine", "audit"].map((table) => client[table].findMany()))
