import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { expect, it } from "vitest"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import { makeEvents } from "../cluster/Events.ts"
import { ActiveRuns } from "./ActiveRuns.ts"
import { Registry } from "./code/Registry.ts"
import { makeLifecycle } from "./Lifecycle.ts"
import { Scheduler } from "./Scheduler.ts"

it.for([
  { isDrained: false, isServing: true },
  { isDrained: true, isServing: false }
])("queue workers are served after a slow start, unless a drain came first: %o", async ({ isDrained, isServing }) => {
  const [announced, serving] = [Latch.makeUnsafe(false), Latch.makeUnsafe(false)]
  const cluster = { announce: () => Effect.runPromise(announced.await), claim: async () => 0, mayDrive: () => true }
  const parts = { cluster, events: makeEvents(), activeRuns: new ActiveRuns(1) }
  const scheduler = new Scheduler({ ...parts, isStoreDown: () => false, makeDrive: () => expect.unreachable() })
  const none = Context.empty() as Context.Context<FlowRuntime>
  const registry = new Registry("worker@0", none, () => {}, undefined)
  const lifecycle = makeLifecycle({ ...parts, scheduler, registry, serving }, none)

  const begun = Effect.runPromise(lifecycle.begin(none))
  if (isDrained) await Effect.runPromise(lifecycle.drain(0))
  announced.openUnsafe()
  await begun
  expect(Latch.isOpen(serving)).toBe(isServing)
})
