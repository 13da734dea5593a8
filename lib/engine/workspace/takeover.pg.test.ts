import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import { expect, it, vi } from "vitest"
import { scratch } from "../../store/database/test-support/databases.ts"
import { deafWorld, eventually, holdPolls } from "../cluster/postgres/test-support/fleet.ts"
import { Workspace } from "../index.ts"
import { append, flowOf, inTurn, look, step } from "./test-support/steps.ts"

/** A worker whose first step writes its name and then stays, whatever interrupts it. */
const startWorker = async (world, shared, name, options) => {
  const [entered, mayLeave] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const stay = Effect.uninterruptible(Effect.all([append("log", name), entered.open, mayLeave.await]))
  const work = step("work", inTurn(Effect.andThen(stay, look), look))
  const flow = flowOf(work.node, work)
  const engine = await world.start(Layer.merge(flow.layer, shared), options)
  return {
    ...engine,
    flow,
    entered: () => Effect.runPromise(entered.await),
    release: () => mayLeave.openUnsafe()
  }
}

/** The zombie is in a shared workspace for the run "first", with `queued` runs behind it, when the heir takes over. */
const takeOver = async (...queued) => {
  holdPolls()
  const world = await deafWorld()
  const shared = Workspace.layerAt(scratch())
  const commands = []
  const intercept = (commit) => async (batch) => {
    const seen = batch.filter(({ _tag }) => _tag === "Command").map((change) => ({ change, result: undefined }))
    commands.push(...seen)
    const committed = await commit(batch)
    for (const command of seen) command.result = committed.results.get(command.change)
    return committed
  }
  const zombie = await startWorker(world, shared, "zombie", { intercept })
  await zombie.run(zombie.flow.start("first"))
  await zombie.entered()
  for (const id of queued) await zombie.run(zombie.flow.start(id))
  await eventually(async () => (await world.client.run.count({ where: { files: null } })) === 0)
  await world.client.worker.deleteMany()
  const heir = await startWorker(world, shared, "heir", { maxActiveRuns: 1 })
  await heir.entered()
  commands.length = 0
  const finish = async () => {
    heir.release()
    expect(await heir.exit(heir.flow.result("first"))).toEqual(Exit.succeed({ log: "heir" }))
  }
  return { world, zombie, commands, finish }
}

it("a worker that was taken for dead does not undo what its heir is writing", async () => {
  const { world, zombie, commands, finish } = await takeOver("second")
  const { no } = await world.runRow("second")
  zombie.release()
  await eventually(() => commands.some(({ change }) => change.lease?.runNo === no))
  await finish()
})

it("once it has joined again, its new runs wait for the workspace that its old step was still in", async () => {
  const { world, zombie, commands, finish } = await takeOver()
  await eventually(async () => vi.advanceTimersByTime(2_000) && (await world.client.worker.count()) === 2)
  await eventually(() => commands.some(({ result }) => result === false))
  await zombie.run(zombie.flow.start("later"))
  zombie.release()
  await finish()
  await zombie.reaches("later", "completed")
})
