/** What parked runs cost a process that has nothing else to do. */
import { setTimeout as sleep } from "node:timers/promises"
import { type Figures, pool, timed } from "../trial/measure.ts"
import { expect, parkedRuns } from "../trial/workloads.ts"
import type { Signalbox } from "./open.ts"

const heapMb = () => {
  globalThis.gc!()
  return process.memoryUsage().heapUsed / 1e6
}

export const parked = async (engine: Signalbox): Promise<Figures> => {
  const heapBefore = heapMb()
  const wakeFirst = await engine.park()
  const parking = await timed(async () => {
    await pool(parkedRuns, 100, () => engine.park())
    await engine.settled()
  })
  // V8 shrinks its heap some eight seconds after a program falls quiet, and that is no cost of idling.
  await sleep(12_000)
  const heap = heapMb() - heapBefore
  await sleep(1_000)
  const idle = await timed(() => sleep(10_000))
  await expect(wakeFirst(), 1)
  return { w5Parking: (1_000 * parkedRuns) / parking.ms, w5Heap: heap, w5Idle: (100 * idle.cpu) / idle.ms }
}
