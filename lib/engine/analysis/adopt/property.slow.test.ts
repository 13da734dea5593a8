import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as fc from "fast-check"
import { expect, test } from "vitest"
import { DurableDeferred, FlowRuntime } from "../../../flow/index.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { makeSketcher, makeWorkshop, raceMillis } from "./test-support/sketches.ts"

const seed = Number(process.env.ADOPTION_SEED ?? 7)
const cases = Number(process.env.ADOPTION_CASES ?? 12)
const deploys = 2

/** A plan and its later versions. Every other case has only edits that take nothing away. */
const makeCases = () =>
  fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: cases }).map((stream, n) => {
    const dice = (bound) => stream.next().value % bound
    const { plan, edit } = makeSketcher(dice)
    const harmless = n % 2 === 0
    const versions = [plan()]
    while (versions.length <= deploys) versions.push(edit(edit(versions.at(-1), true), harmless))
    return { id: `case-${n}`, harmless, versions, dice }
  })

const ended = ["completed", "failed", "cancelled"]

const tally = (calls, owner) => {
  const counts = new Map()
  for (const [by, call] of calls) if (by === owner) counts.set(call, (counts.get(call) ?? 0) + 1)
  return counts
}

/** Completes one wait of the run or its children. A race's timer is left until nothing else can happen. */
const nudge = async (world, engine, id, dice) => {
  const { no } = await world.runRow(id)
  const family = await world.client.run.findMany({ where: { OR: [{ no }, { parentNo: no }] } })
  const where = { runNo: { in: family.map((run) => run.no) }, state: "open", childNo: null }
  const waits = (await world.client.wait.findMany({ where, orderBy: { name: "asc" } }))
    .filter(({ name }) => !name.startsWith("WaitFor/never"))
    .map((wait) => ({ ...wait, rank: Math.floor(((wait.dueAt ?? wait.openedAt) - wait.openedAt) / raceMillis) }))
  const next = waits.filter(({ rank }) => waits.every((other) => rank <= other.rank))
  const { name, runNo } = next[dice(next.length)]
  const completion = { flowName: "", executionId: family.find((run) => run.no === runNo).id, deferredName: name }
  const deferred = DurableDeferred.make(name, { success: Schema.Json })
  await engine.run(
    FlowRuntime.FlowRuntime.use((runtime) =>
      runtime.deferredDone(deferred, { ...completion, exit: Exit.succeed(null) })
    )
  )
}

test(
  `random edits followed by adoption never repeat a finished step (seed ${seed})`,
  { timeout: 600_000 },
  async () => {
    const all = makeCases()
    const world = await makeWorld()
    const calls = []
    const layerOf = makeWorkshop(calls)
    const seen = { adoptions: 0, kept: 0, chosen: 0, left: 0 }

    /** Does as an operator would who takes every suggestion. */
    const adoptIfNeeded = async ({ run, control: { adoptions } }, { id, harmless }) => {
      const choices = {}
      for (;;) {
        const { state, steps, obstacle } = await run(adoptions.preview(id, choices))
        if (obstacle?.code === "plan_fits") return false
        const undecided = steps.filter(({ fate }) => fate === "undecided")
        for (const step of undecided) choices[step.id] = step.to ?? null
        if (undecided.length > 0) continue
        const left = steps.filter(({ fate }) => fate === "left")
        if (harmless) expect(left, id).toEqual([])
        // A kept child needs consent too, if it has paid and the plan gains a call to `pay`.
        const consent = steps.filter(({ needsConsent }) => needsConsent).map((step) => step.id)
        await run(adoptions.adopt(id, { state, choices, consent }, operator))
        seen.adoptions++
        seen.kept += steps.length - left.length
        seen.chosen += Object.keys(choices).length
        seen.left += left.length
        return true
      }
    }

    for (let version = 0; version <= deploys; version++) {
      // Beside each case runs one that begins on this version and is never edited.
      const controls = all.map((made) => ({ ...made, id: `${made.id}-only-${version}`, moves: Infinity }))
      const edited = all.map((made) => ({ ...made, moves: version === deploys ? Infinity : made.dice(5) }))
      const runs = [...controls, ...edited]
      const engine = await world.start(layerOf(new Map(runs.map(({ id, versions }) => [id, versions[version]]))))
      const rest = () =>
        engine.until(async () => !(await world.client.run.count({ where: { status: { in: ["pending", "running"] } } })))
      for (const { id } of version === 0 ? runs : controls) {
        await engine.run(engine.control.start({ flow: id, payload: {}, id }, operator))
      }
      for (let turn = 0, isMoving = true; isMoving; turn++) {
        expect(turn).toBeLessThan(200)
        isMoving = false
        await rest()
        for (const run of runs) {
          const { status } = await world.runRow(run.id)
          if (ended.includes(status)) continue
          const mayDiffer = status === "quarantined" || (turn === 0 && version > 0)
          if (mayDiffer && (await adoptIfNeeded(engine, run))) isMoving = true
          else if (run.moves-- > 0) {
            expect(status, run.id).toBe("suspended")
            await nudge(world, engine, run.id, run.dice)
            isMoving = true
          }
        }
      }
      for (const made of all) if (!ended.includes((await world.runRow(made.id)).status)) made.last = version + 1
      await engine.stop()
    }

    const endOf = async (id) =>
      (await world.client.entry.findFirstOrThrow({ where: { runNo: (await world.runRow(id)).no, kind: "end" } })).exit
    for (const { id, versions, last = 0 } of all) {
      const made = tally(calls, id)
      const alone = versions.slice(0, last + 1).map((_, version) => tally(calls, `${id}-only-${version}`))
      for (const [call, count] of made) {
        expect(count, `${id}: ${call}`).toBeLessThanOrEqual(
          Math.max(1, ...alone.map((counts) => counts.get(call) ?? 0))
        )
      }
      expect(await endOf(id), id).toBe(await endOf(`${id}-only-${last}`))
    }
    for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(0)
  }
)
