/** A runtime as a third party would write it: in memory, from the public API, with only the required methods. */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { Action, Flow, FlowRuntime } from "../index.ts"

type Runtime = FlowRuntime.FlowRuntime["Service"]
type Instance = FlowRuntime.FlowInstance["Service"]
type AnyExit = Exit.Exit<unknown, unknown>
type Handler = (payload: unknown, executionId: string) => Effect.Effect<unknown, unknown>

interface Run {
  readonly lineageId: string
  readonly parent: Run | undefined
  readonly ended: Deferred.Deferred<AnyExit>
  round: { readonly tag: string; readonly executionId: string; readonly payload: unknown }
  result?: Flow.Result<unknown, unknown> | undefined
  waiting?: FlowRuntime.WaitingAnnotation | undefined
  fiber?: Fiber.Fiber<unknown> | undefined
  wasWoken?: boolean
}

const makeInstance = (flow: Flow.Any, executionId: string, lineageId: string): Instance => {
  const ordinals = new Map<string, number>()
  const nextOrdinal = (scope: string) => ordinals.set(scope, (ordinals.get(scope) ?? -1) + 1).get(scope)!
  return {
    flow,
    executionId,
    lineageId,
    scope: Scope.makeUnsafe(),
    suspended: false,
    interrupted: false,
    waiting: undefined,
    handoff: undefined,
    cause: undefined,
    actionState: {
      count: 0,
      latch: Latch.makeUnsafe(true),
      nextOrdinal,
      snapshots: new Map(),
      keylessInFlight: new Set()
    }
  }
}

const decode = (schema: Schema.Top, input: unknown) =>
  Effect.orDie(Schema.decodeUnknownEffect(schema as Schema.Codec<unknown>)(input))

const make = Effect.fnUntraced(function* (onPark: (waiting: FlowRuntime.WaitingAnnotation | undefined) => void) {
  const fork = yield* FiberSet.makeRuntime()
  const flows = new Map<string, { readonly flow: Flow.Any; readonly handler: Handler }>()
  const runs = new Map<string, Run>()
  const exits = new Map<string, AnyExit>()
  const clocks = new Set<string>()

  const end = (run: Run, exit: AnyExit) => {
    run.result = new Flow.Complete({ exit })
    Deferred.doneUnsafe(run.ended, Exit.succeed(exit))
    wake(run.parent)
  }

  const drive = Effect.fnUntraced(function* (run: Run) {
    yield* Effect.yieldNow
    while (true) {
      run.wasWoken = false
      const { tag, executionId, payload } = run.round
      const { flow, handler } = flows.get(tag)!
      const instance = makeInstance(flow, executionId, run.lineageId)
      const round = Flow.intoResult(handler(payload, executionId))
      const result = yield* Effect.provideService(round, FlowRuntime.FlowInstance, instance)
      if (result._tag === "Complete") return end(run, result.exit)
      if (result._tag === "Handoff") {
        const next = yield* decode(Schema.toCodecJson(flows.get(result.flow)!.flow.payloadSchema), result.payload)
        run.round = { tag: result.flow, executionId: `${executionId}+`, payload: next }
        runs.set(run.round.executionId, run)
      } else if (!run.wasWoken) {
        Object.assign(run, { result, waiting: instance.waiting, fiber: undefined })
        return onPark(instance.waiting)
      }
    }
  })

  const wake = (run: Run | undefined) => {
    if (!run || run.result?._tag === "Complete") return
    Object.assign(run, { wasWoken: true, result: undefined, waiting: undefined })
    run.fiber ??= fork(drive(run))
  }

  const complete = (executionId: string, deferredName: string, exit: AnyExit) => {
    if (exits.has(`${executionId}/${deferredName}`)) return
    exits.set(`${executionId}/${deferredName}`, exit)
    wake(runs.get(executionId))
  }

  const interrupt: Runtime["interrupt"] = (_, executionId) =>
    Effect.sync(() => {
      const run = runs.get(executionId)
      run?.fiber?.interruptUnsafe()
      if (run) end(run, Exit.interrupt())
    })

  return {
    register: (flow, handler) =>
      Effect.map(Effect.context(), (registered) => {
        const beneath = (current: Context.Context<never>) => Context.merge(registered, current)
        flows.set(flow._tag, {
          flow,
          handler: (...args) => Effect.updateContext((handler as Handler)(...args), beneath)
        })
      }),
    execute: Effect.fnUntraced(function* (flow, { executionId, payload, discard }) {
      const caller = Option.getOrUndefined(yield* Effect.serviceOption(FlowRuntime.FlowInstance))
      if (!runs.has(executionId)) {
        const round = { tag: flow._tag, executionId, payload }
        const parent = caller && runs.get(caller.executionId)
        runs.set(executionId, { lineageId: executionId, parent, ended: Deferred.makeUnsafe(), round })
        wake(runs.get(executionId))
      }
      const { result, ended } = runs.get(executionId)!
      if (discard) return executionId
      return yield* caller && result?._tag !== "Complete" ? Flow.suspend(caller) : Effect.flatten(Deferred.await(ended))
    }),
    poll: (_, executionId) =>
      Effect.suspend(() =>
        runs.has(executionId)
          ? Effect.succeed(Option.fromUndefinedOr(runs.get(executionId)!.result))
          : Effect.fail(new FlowRuntime.FlowExecutionNotFound({ executionId }))
      ),
    interrupt,
    interruptUnsafe: interrupt,
    resume: (_, executionId) => Effect.sync(() => wake(runs.get(executionId))),
    actionExecute: Effect.fnUntraced(function* (action, attempt) {
      const caller = yield* FlowRuntime.FlowInstance
      const site = Option.getOrUndefined(yield* Effect.serviceOption(Action.DispatchSite))
      const scope = yield* Action.allocationScope({ kind: "action", name: action.name, site })
      const key = yield* Action.invocationKey({
        runId: caller.executionId,
        parentScope: `${yield* Action.CurrentInvocationKey}/${scope}`,
        ordinal: caller.actionState.nextOrdinal(scope),
        tier: "unsealed"
      })
      if (!exits.has(`${key}#${attempt}`)) {
        const instance = makeInstance(caller.flow, caller.executionId, caller.lineageId)
        const result = yield* Flow.intoResult(action.executeEncoded as Effect.Effect<unknown, unknown>).pipe(
          Effect.provideService(FlowRuntime.FlowInstance, instance),
          Effect.provideService(Action.CurrentInvocationKey, key)
        )
        caller.waiting = instance.waiting
        if (result._tag !== "Complete") return result
        exits.set(`${key}#${attempt}`, result.exit)
      }
      return new Flow.Complete({
        exit: (yield* decode(action.exitSchemaPartial, exits.get(`${key}#${attempt}`))) as AnyExit
      })
    }, Effect.orDie),
    deferredResult: ({ name }) =>
      Effect.map(FlowRuntime.FlowInstance, ({ executionId }) =>
        Option.fromUndefinedOr(exits.get(`${executionId}/${name}`))
      ),
    deferredDone: (_, { executionId, deferredName, exit }) =>
      Effect.sync(() => complete(executionId, deferredName, exit)),
    deferredDoneIfWaiting: (_, { executionId, deferredName, exit, reason, token }) =>
      Effect.sync(() => {
        if (exits.has(`${executionId}/${deferredName}`)) return "Existing"
        const waiting = runs.get(executionId)?.waiting
        if (waiting?.reason !== reason || waiting.token !== token) return "NotWaiting"
        complete(executionId, deferredName, exit)
        return "Completed"
      }),
    scheduleClock: (_, { executionId, clock }) =>
      Effect.sync(() => {
        if (clocks.has(`${executionId}/${clock.name}`)) return
        clocks.add(`${executionId}/${clock.name}`)
        fork(Effect.map(Effect.sleep(clock.duration), () => complete(executionId, clock.deferred.name, Exit.void)))
      })
  } satisfies Runtime as Runtime
})

/** `onPark` is told each time that a run comes to rest. */
export const layerMemoryRuntime = (onPark: Parameters<typeof make>[0]): Layer.Layer<FlowRuntime.FlowRuntime> =>
  Layer.effect(FlowRuntime.FlowRuntime, make(onPark))
