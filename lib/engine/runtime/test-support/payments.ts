/** A run that pays, and the restarts and deploys that it lives through. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, DurableDeferred, Flow, Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

export const any = { success: Schema.Any, error: Schema.Any }
const Pay = Action.make("pay", { payload: { to: Schema.String }, ...any, tier: "irreversible" })
export const go = (name = "go") => DurableDeferred.await(WaitFor.deferred(name))
export const flow = (tag, body) => Flow.make(tag, { payload: { n: Schema.Number }, ...any, body })
export const nothing = () => Node.succeed(null)

/** Runs one run through versions of its code. A version is given the ways to pay, and gives the root's body. */
export const live = async (first) => {
  const world = await makeWorld()
  const paid = []
  const paying = (to) => Effect.sync(() => `receipt ${paid.push(to)}`)
  let engine
  const rest = async () => {
    await engine.until(
      async () => !(await world.client.run.count({ where: { status: { in: ["pending", "running"] } } }))
    )
    const held = await world.client.quarantine.findFirst()
    return held?.cause ?? (await world.runRow("run")).status
  }
  const load = async (version, deployment) => {
    await engine?.stop()
    const layers = []
    const kit = {
      pay: (to = "ann") => Pay.call({ to }),
      payInside: (to = "ann") => Pay.requirement.use(({ action }) => action({ to })),
      payInline: (to = "ann", more = {}) =>
        Action.make({ name: "pay", tier: "irreversible", ...any, execute: paying(to), ...more }),
      step: (name, body = Effect.void) => {
        const declared = Action.make(name, { payload: {}, ...any })
        layers.push(declared.toLayer(() => body))
        return declared.call({})
      }
    }
    const made = version(kit)
    const root = Node.isNode(made) ? flow("root", () => made) : made
    const pay = Pay.toLayer(({ to }) => paying(to))
    engine = await world.start(Layer.provideMerge(Layer.mergeAll(Interpreter.layer(root), ...layers), pay), {
      deployment
    })
    return root
  }
  let [current, deploys] = [first, 0]
  const root = await load(first, "0")
  await engine.run(root.execute({ n: 0 }, { executionId: "run", discard: true }))
  await rest()
  const heldSteps = async () => {
    const { runNo, detail } = await world.client.quarantine.findFirstOrThrow()
    const { id } = await world.client.run.findUniqueOrThrow({ where: { no: runNo } })
    return { id, steps: JSON.parse(detail).steps }
  }
  const command = (give) => engine.run(give(engine.control)).then(rest)
  return {
    world,
    paid,
    heldSteps,
    command,
    engine: () => engine,
    deploy: (version = current) => load((current = version), `${++deploys}`),
    /** The same files, though a setting may have them behave otherwise. */
    restart: (version = current) => load((current = version), `${deploys}`),
    signal: (name = "go") => command((control) => control.signal("run", name, null, operator)),
    decide: async (decision) => {
      const { id, steps } = await heldSteps()
      const keys = steps.map(({ key }) => key)
      return command((control) => control.decideRepeat(id, keys, decision, operator))
    },
    adopt: async () => {
      const { state, steps } = await engine.run(engine.control.adoptions.preview("run", {}))
      const consent = steps.filter(({ needsConsent }) => needsConsent).map(({ id }) => id)
      return command(({ adoptions }) => adoptions.adopt("run", { state, choices: {}, consent }, operator))
    },
    result: () => engine.run(root.execute({ n: 0 }, { executionId: "run" }))
  }
}

export const child = (tag, node) => flow(tag, () => node).child({ n: 0 })
export const next = (tag, node) => flow(tag, () => node).to({ n: 0 })
