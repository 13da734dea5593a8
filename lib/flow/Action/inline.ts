/** The action that carries its body: the only thing a runtime dispatches. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Effectable from "effect/Effectable"
import * as Pull from "effect/Pull"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { encodeOutcome, jsonCodec } from "../codec.ts"
import { inFlight, readyToSuspend, suspend } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { CurrentAttempt, CurrentOrdinal, EnclosingAttempts } from "./context.ts"
import { InfraInterrupt, InfraInterruptRetriesExhausted, IrreversibleRetryRequiresIdempotencyKey } from "./errors.ts"
import { type Action, type AnyWithProps, TypeId } from "./model.ts"
import { withUndeclaredErrors } from "./thrown.ts"

export type Definition = Omit<AnyWithProps, typeof TypeId | "executeEncoded" | "exitSchemaPartial"> & {
  readonly execute: Effect.Effect<unknown, unknown, unknown>
}

/** Whether running the action a second time could repeat its effect on the outside world. */
export const mustNotRepeat = (action: Pick<AnyWithProps, "tier" | "idempotencyKey">): boolean =>
  action.tier === "irreversible" && action.idempotencyKey === undefined

type Body = (run: number) => Definition["execute"]

/** Each run of a body gives its nested steps the same keys, so that one which must not repeat is not done again. */
const pinnedBody = ({ execute, interruptRetryPolicy }: Definition): Body => {
  if (!interruptRetryPolicy) return () => execute
  const values = new Map<string, Array<number>>()
  return (run) =>
    execute.pipe(
      Effect.provideService(CurrentOrdinal, { values, cursors: new Map() }),
      // No attempt is numbered 0, so a later run is never taken for a retry.
      Effect.provideService(EnclosingAttempts, run === 1 ? [] : [0, run])
    )
}

const retryInterrupts = Effect.fnUntraced(function* (action: Definition, body: Body, first: InfraInterrupt) {
  const { name: actionName, interruptRetryPolicy } = action
  const pause = yield* Schedule.toStepWithSleep(interruptRetryPolicy ?? Schedule.recurs(0))
  for (let attempts = 1, interrupt = first; ; attempts++) {
    if (!(yield* Pull.catchDone(Effect.as(pause(interrupt), true), () => Effect.succeed(false)))) {
      const message = `The action "${actionName}" was interrupted by its infrastructure ${attempts} times`
      return yield* Effect.die(new InfraInterruptRetriesExhausted({ actionName, attempts, interrupt, message }))
    }
    if (mustNotRepeat(action)) {
      return yield* Effect.die(new IrreversibleRetryRequiresIdempotencyKey({ actionName, attempt: attempts + 1 }))
    }
    const result = yield* Effect.result(body(attempts + 1))
    if (result._tag === "Success") return result.success
    if (!(result.failure instanceof InfraInterrupt)) return yield* Effect.fail(result.failure)
    interrupt = result.failure
  }
})

const runEncoded = (action: Definition) => {
  // With no policy, an action that declares the marker among its errors fails with it like with any other.
  const isRetried = (error: unknown): error is InfraInterrupt =>
    error instanceof InfraInterrupt && (!!action.interruptRetryPolicy || !Schema.is(action.errorSchema)(error))
  const run = () => {
    const body = pinnedBody(action)
    return Effect.catchIf(body(1), isRetried, (interrupt) => retryInterrupts(action, body, interrupt))
  }
  // Only a policy has state, which each run must begin afresh.
  const runs = action.interruptRetryPolicy ? Effect.suspend(run) : run()
  return encodeOutcome(withUndeclaredErrors(action, runs), action, `the action "${action.name}"`)
}

const dispatch = (action: AnyWithProps, context: Context.Context<FlowRuntime | FlowInstance>) => {
  const attempt = Context.get(context, FlowRuntime).actionExecute(action, Context.get(context, CurrentAttempt))
  const instance = Context.get(context, FlowInstance)
  return Effect.flatMap(inFlight(instance.actionState, attempt), (result) =>
    result._tag === "Complete" ? result.exit : Effect.andThen(readyToSuspend(instance), suspend(instance))
  )
}

type Erased = Action<Schema.Top, Schema.Top, unknown>

const methods: ThisType<Erased & Definition> & object = {
  [TypeId]: TypeId,
  get executeEncoded() {
    return runEncoded(this)
  },
  get exitSchema() {
    return Schema.Exit(jsonCodec(this.successSchema), jsonCodec(this.errorSchema), Schema.Defect())
  },
  get exitSchemaPartial() {
    return Schema.Exit(jsonCodec(this.successSchema), jsonCodec(this.errorSchema), Schema.Unknown)
  },
  annotate<I, S>(key: Context.Key<I, S>, value: S) {
    return this.annotateMerge(Context.make(key, value))
  },
  annotateMerge<I>(annotations: Context.Context<I>) {
    return Object.assign(inline(this), { annotations: Context.merge(this.annotations, annotations) })
  }
}

const prototype: object = Object.setPrototypeOf(
  methods,
  Effectable.Prototype<Erased>({
    label: "Action",
    evaluate(fiber) {
      return dispatch(this, fiber.context as Context.Context<FlowRuntime | FlowInstance>)
    }
  })
)

export const inline = (definition: Definition): Erased => Object.assign(Object.create(prototype) as Erased, definition)
