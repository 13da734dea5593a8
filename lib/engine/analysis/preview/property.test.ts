import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as References from "effect/References"
import * as TestClock from "effect/testing/TestClock"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { Database, layerMemoryDatabase } from "../../../store/database/Database.ts"
import { onPostgres } from "../../../store/database/test-support/postgres.ts"
import { foldHistory } from "../../../store/history.ts"
import { Reader } from "../../../store/Reader.ts"
import { partsOf } from "../../simulation/test-support/scenario.ts"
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

/** The actions that nothing can announce: those of flows whose plans are not known, and inner ones with no record. */
const unknowable = (scenario, unseenFlows, { onRecord }) => {
  const unseen = flowsIn(scenario.flow).filter(({ tag }) => unseenFlows.includes(tag))
  return [
    ...unseen.flatMap((flow) => [...partsOf(flow)]).flatMap(({ name }) => [name, `around-${name}`]),
    ...[...partsOf(scenario.flow)].flatMap(({ inner }) => (inner && !onRecord.has(inner.name) ? [inner.name] : []))
  ]
}

/** Most is promised only if each step succeeds, and none stops to wait inside its body. */
const hasTrouble = (actions, { calls, status, onRecord }) =>
  [...actions].some((action) => action?.startsWith("around-")) ||
  calls.some(({ fails }) => fails) ||
  // Inside a step that must not be entered twice, a backoff is waited out in memory.
  (status === "running" && [...onRecord].some((action) => action.startsWith("inside-")))

/** The name of the inline action that a step may have. */
const innerOf = (action) => (action.startsWith("around-") ? action.slice("around-".length) : `inside-${action}`)

const actionsRun = ({ calls, outcomes }) => {
  const finished = outcomes.filter(({ action, parent }) => !parent && !action.startsWith("system/"))
  return new Set([...calls, ...finished].map(({ action }) => action))
}

const undosIn = ({ undos = [] }) => undos.map(({ undoAction }) => undoAction)

/** The ways in which what an answer did differs from its forecast. */
const forecastDifferences = ({ scenario }, seen, hold) => {
  const { forecast, status } = seen
  if (forecast._tag === "Unknown") {
    return hold(seen.refusal || seen.causes.length > 0, `It could have been known: ${forecast.reason}`)
  }
  const ran = actionsRun(seen)
  const named = (...whens) => forecast.steps.filter(({ when }) => whens.includes(when)).map(({ name }) => name)
  if (seen.refusal || hasTrouble([...ran, ...named("next", "maybe")], seen)) return undefined
  for (const name of named("next"))
    hold(name.startsWith("system/") || ran.has(name) || name.startsWith("flow"), `${name} did not run`)
  for (const name of named("later")) hold(!ran.has(name), `${name} ran at once`)
  hold((statuses[forecast.ending] ?? status) === status, `It is ${status}`)
  // Steps in flight lead to others whatever the answer is.
  if (seen.wasBusy || seen.calls.some((call) => call.wasInFlight)) return undefined
  const announced = new Set([...named("next", "maybe"), ...unknowable(scenario, named("next", "maybe"), seen)])
  for (const action of ran)
    hold(announced.has(action) || undosIn(forecast).includes(action), `${action} ran unannounced`)
  return undefined
}

/** The ways in which what a resume, or the early end of a wait, did differs from its preview. */
const previewDifferences = async ({ scenario, client }, seen, hold) => {
  const { run, preview, calls, outcomes } = seen
  hold(
    seen.refusal?.code === (preview.outcome === "refused" ? "outcome_unknown" : undefined),
    `Refusal: ${seen.refusal?.code}`
  )

  const underWay = new Set(preview.nodes.flatMap((node) => (node.underWay ? [node.action] : [])))
  const inFlight = new Set(calls.flatMap((call) => (call.wasInFlight ? [call.action] : [])))
  const ran = actionsRun(seen)
  const hidden = unknowable(scenario, preview.unseenFlows, seen)
  const announced = new Set([...preview.calls.map(({ action }) => action), ...hidden, ...underWay, ...inFlight])
  for (const action of ran)
    hold(announced.has(action) || undosIn(preview).includes(action), `${action} ran unannounced`)

  const { rows, plans } = await new Reader(client).round(run.no, run.round)
  const { plan } = foldHistory(rows, plans)
  const own = outcomes.filter((one) => one.runNo === run.no && one.round === run.round && !one.parent)
  const settled = new Set(own.map(({ node }) => plan.ids[node]))
  for (const { id, action, effect, ...node } of preview.nodes) {
    if (effect === "wait" && !node.underWay) hold(!settled.has(id), `${id} did not keep waiting`)
    if (effect === "replay") hold(!ran.has(action), `${id} was not replayed`)
  }
  if (preview.outcome === "parks_again")
    hold(
      own.every(({ ok, action }) => !ok && seen.onRecord.has(innerOf(action))),
      "It did more than park again"
    )
  if (preview.outcome === "quarantined") hold(seen.causes.includes(preview.cause), "It was not quarantined")

  if (hasTrouble(announced, seen)) return
  for (const { action, will } of preview.calls) hold(will === 0 || ran.has(action), `${action} did not run`)
  hold((statuses[preview.outcome] ?? seen.status) === seen.status, `It is ${seen.status}`)
}

const world = Layer.mergeAll(layerMemoryDatabase, TestClock.layer(), Layer.succeed(References.MinimumLogLevel, "None"))

it.skipIf(onPostgres)(
  "a preview matches what its command then does, for random plans parked at random points",
  { timeout: 120_000 + seeds * 10_000 },
  async () => {
    const directory = mkdtempSync(join(tmpdir(), "signalbox-preview-"))
    onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
    const met = new Set()
    const faults = []
    const walk = async (base, seed) => {
      const { client } = Context.get(base, Database)
      const walkabout = new Walkabout(Context.add(base, Database, { client, directory }), client, seed)
      for await (const seen of walkabout.play()) {
        const { preview, forecast } = seen
        const outcome = preview?.outcome ?? `answer ${forecast.ending}`
        const words = preview?.nodes.map(({ effect }) => effect) ?? forecast.steps?.map(({ when }) => when) ?? []
        for (const word of [outcome, ...words]) met.add(word)
        if (preview?.calls.some(({ action }) => action.startsWith("inside-"))) met.add("inner action")
        const hold = (claim, otherwise) => claim || faults.push(`Seed ${seed}, "${outcome}": ${otherwise}`)
        hold(seen.sideEffects === 0, "The preview dispatched or wrote something")
        await (preview ? previewDifferences : forecastDifferences)(walkabout, seen, hold)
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
    expect([...met]).toEqual(
      expect.arrayContaining(["answer completes", "answer open", "next", "later", "inner action"])
    )
  }
)
