import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as References from "effect/References"
import * as TestClock from "effect/testing/TestClock"
import { expect, it, onTestFinished } from "vitest"
import { Database, layerMemoryDatabase } from "../../store/database/Database.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"
import { foldHistory } from "../../store/history.ts"
import { Reader } from "../../store/Reader.ts"
import { partsOf } from "../test-support/simulation/scenario.ts"
import { Walkabout } from "./test-support/Walkabout.ts"

/** CI plays many more. */
const seeds = Number(process.env.PREVIEW_SEEDS ?? 20)
const firstSeed = Number(process.env.PREVIEW_FIRST_SEED ?? 0)

const statuses = { completes: "completed", fails: "failed", waits: "suspended", parks_again: "suspended" }

const flowsIn = (flow) => {
  const children = [...partsOf(flow)].flatMap((shape) => (shape.kind === "child" ? [shape.flow] : []))
  const rounds = (first) => (first ? [first, ...rounds(first.next)] : [])
  return [flow, ...children].flatMap(rounds)
}

/** The ways in which what happened differs from what was shown. */
const differences = async ({ scenario, client }, seen) => {
  const { run, preview, calls, outcomes } = seen
  const found = []
  const hold = (claim, otherwise) => claim || found.push(otherwise)
  hold(seen.sideEffects === 0, "The preview dispatched or wrote something")
  hold(
    seen.refusal?.code === (preview.outcome === "refused" ? "outcome_unknown" : undefined),
    `Refusal: ${seen.refusal?.code}`
  )

  const underWay = new Set(preview.nodes.flatMap((node) => (node.underWay ? [node.action] : [])))
  const finished = outcomes.filter(({ action, parent }) => !parent && !action.startsWith("system/"))
  const inFlight = new Set(calls.flatMap((call) => (call.wasInFlight ? [call.action] : [])))
  const ran = new Set([...calls, ...finished].map(({ action }) => action))
  const unseen = flowsIn(scenario.flow).filter(({ tag }) => preview.unseenFlows.includes(tag))
  const hidden = unseen.flatMap((flow) => [...partsOf(flow)]).flatMap(({ name }) => [name, `around-${name}`])
  const announced = new Set([...preview.calls.map(({ action }) => action), ...hidden, ...underWay, ...inFlight])
  for (const action of ran) hold(announced.has(action), `${action} ran unannounced`)

  const { rows, plans } = await new Reader(client).round(run.no, run.round)
  const { plan } = foldHistory(rows, plans)
  const own = outcomes.filter((one) => one.runNo === run.no && one.round === run.round && !one.parent)
  const settled = new Set(own.map(({ node }) => plan.ids[node]))
  for (const { id, action, effect, ...node } of preview.nodes) {
    if (effect === "wait" && !node.underWay) hold(!settled.has(id), `${id} did not keep waiting`)
    if (effect === "replay") hold(!ran.has(action), `${id} was not replayed`)
  }
  if (preview.outcome === "parks_again") hold(own.length === 0, "It did more than park again")
  if (preview.outcome === "quarantined") hold(seen.causes.includes(preview.cause), "It was not quarantined")

  // The rest is promised only if each step succeeds, and none stops to wait inside its body.
  const waitsInside = [...announced].some((action) => action?.startsWith("around-"))
  if (waitsInside || calls.some(({ fails }) => fails)) return found
  for (const { action, will } of preview.calls) hold(will === 0 || ran.has(action), `${action} did not run`)
  hold((statuses[preview.outcome] ?? seen.status) === seen.status, `It is ${seen.status}`)
  return found
}

const world = Layer.mergeAll(layerMemoryDatabase, TestClock.layer(), Layer.succeed(References.MinimumLogLevel, "None"))

it.skipIf(onPostgres)(
  "a preview matches what its command then does, for random plans parked at random points",
  { timeout: 20_000 + seeds * 2_000 },
  async () => {
    const directory = mkdtempSync(join(tmpdir(), "signalbox-preview-"))
    onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
    const met = new Set()
    const faults = []
    const walk = async (base, seed) => {
      const { client } = Context.get(base, Database)
      const walkabout = new Walkabout(Context.add(base, Database, { client, directory }), client, seed)
      for await (const seen of walkabout.play()) {
        const { outcome, nodes } = seen.preview
        for (const word of [outcome, ...nodes.map(({ effect }) => effect)]) met.add(word)
        faults.push(...(await differences(walkabout, seen)).map((fault) => `Seed ${seed}, "${outcome}": ${fault}`))
      }
    }
    for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
      const trial = Effect.flatMap(Layer.build(Layer.fresh(world)), (base) => Effect.promise(() => walk(base, seed)))
      await Effect.runPromise(Effect.scoped(trial))
    }
    expect(faults).toEqual([])
    expect([...met]).toEqual(
      expect.arrayContaining(["replay", "run", "wait", "undecided", "quarantined", ...Object.keys(statuses)])
    )
  }
)
