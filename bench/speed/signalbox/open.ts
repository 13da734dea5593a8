/** The built package, through its public API and with its default settings. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import { DurableDeferred, type Flow, WaitFor } from "signalbox"
import { Engine } from "signalbox/engine"
import type { Contender } from "../trial/workloads.ts"
import { Chain, Fan, flows, Wait } from "./flows.ts"

const go = WaitFor.deferred("go")

export const sendSignal = (flow: Flow.Any, executionId: string) =>
  DurableDeferred.succeed(go, { token: DurableDeferred.tokenFromExecutionId(go, { flow, executionId }), value: 1 })

export const untilParked = <A, E, R>(poll: Effect.Effect<Option.Option<A>, E, R>) =>
  Effect.repeat(poll, { until: Option.isSome, schedule: Schedule.spaced(20) })

export const open = (database: string) => {
  const runtime = ManagedRuntime.make(Layer.provideMerge(flows, Engine.layer({ database })))
  const run = runtime.runPromise
  const unsettled: Array<string> = []
  const contender = {
    chain: async (count) => (await run(Chain.execute({ count }))).i + 1,
    fan: (count) => run(Fan.execute({ count })),
    async park() {
      const executionId = await run(Wait.start({}))
      unsettled.push(executionId)
      return () => run(Effect.andThen(sendSignal(Wait, executionId), Wait.execute({}, { executionId })))
    },
    async settled() {
      // Runs are taken up in order, so the newest speak for the rest.
      for (const id of unsettled.splice(0).slice(-100)) await run(untilParked(Wait.poll(id)))
    }
  } satisfies Contender
  return { ...contender, run, close: () => runtime.dispose() }
}

export type Signalbox = ReturnType<typeof open>
