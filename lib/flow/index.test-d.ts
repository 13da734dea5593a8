import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import type * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { describe, expectTypeOf, it } from "vitest"
import { Node, Placement, type Plan } from "../plan/index.ts"
import {
  Action,
  Deadline,
  DurableClock,
  DurableDeferred,
  Fault,
  Flow,
  FlowRuntime,
  Graph,
  HumanTask,
  Interpreter,
  RetryPolicy,
  WaitFor
} from "./index.ts"

type Runtime = FlowRuntime.FlowRuntime
type Inside = Runtime | FlowRuntime.FlowInstance

const Ship = Action.make("orders/Ship", {
  payload: { order: Schema.String, boxes: Schema.Number },
  success: Schema.String,
  tier: "irreversible",
  idempotencyKey: { shipment: "v1" },
  retryPolicy: RetryPolicy.defaultRetryPolicy,
  interruptRetryPolicy: Schedule.recurs(2),
  fileBoundary: ({ order }) => ({ readSet: [order], writeSet: [], boundaryMode: "hard" })
})
const Fulfil = Flow.make("orders/Fulfil", {
  payload: { order: Schema.String, boxes: Schema.Number },
  success: Schema.String,
  idempotencyKey: ({ order }) => order,
  deadline: "1 day",
  effects: { reads: [], writes: ["out/**"], mode: "hermetic", onConflict: "fail" },
  body: (payload) => Ship.call(payload)
})
const payload = { order: "a", boxes: 1 }
const weigh = Action.make({ name: "weigh", success: Schema.Number, error: Schema.String, execute: Effect.succeed(1) })

describe("a program", () => {
  it("composes implementations and interpreters over the table", () => {
    const layer = Layer.mergeAll(
      Action.withCache(Ship, { ttlMs: 1 }).toLayer(({ order }) => Effect.succeed(order)),
      Interpreter.layer(Fulfil.annotate(Flow.CaptureDefects, true).annotate(Flow.Placement, Placement.local())),
      HumanTask.layer,
      Flow.layerExecutionIds(Flow.derived),
      Action.layerCacheEnvironment({ layers: [], capabilities: {} })
    ).pipe(Layer.provideMerge(Action.layerImplementations))
    expectTypeOf<Layer.Services<typeof layer>>().toEqualTypeOf<Runtime>()
  })

  it("starts, ensures, polls and awaits a run", () => {
    const program = Effect.gen(function* () {
      const ids = [
        yield* Fulfil.start(payload),
        yield* Fulfil.ensure(payload, { key: "k" }),
        yield* Fulfil.execute(payload, { discard: true }),
        yield* Fulfil.executionId(payload)
      ]
      expectTypeOf(ids).toEqualTypeOf<Array<string>>()
      return yield* Fulfil.poll("id")
    })
    expectTypeOf<Effect.Success<typeof program>>().toEqualTypeOf<Option.Option<Flow.Result<string, never>>>()
  })

  it("uses an inline action as an Effect, in a retry and in a race", () => {
    const label = Action.make({ name: "label", success: Schema.String, execute: Effect.succeed("") })
    expectTypeOf(weigh).toExtend<Effect.Effect<number, string, Inside>>()
    expectTypeOf(Action.retry(weigh, { times: 2 })).toEqualTypeOf<Effect.Effect<number, string, Inside>>()
    expectTypeOf(weigh.pipe(Action.retry({ times: 2 }))).toEqualTypeOf<Effect.Effect<number, string, Inside>>()
    expectTypeOf(Action.raceAll("r", [weigh, label])).toEqualTypeOf<Effect.Effect<number | string, string, Inside>>()
    expectTypeOf(Action.withCache(weigh, { scope: "run" })).toEqualTypeOf(weigh)
  })

  it("waits on a deferred inside a run, and completes it from outside", () => {
    const Reply = DurableDeferred.make("reply", { success: Schema.Number, error: Schema.String })
    const token = DurableDeferred.tokenFromExecutionId(Reply, { flow: Fulfil, executionId: "id" })
    const race = DurableDeferred.raceAll({
      name: "r",
      success: Schema.Number,
      error: Schema.String,
      effects: [DurableDeferred.await(Reply), Effect.as(DurableClock.sleep({ name: "nap", duration: "1 hour" }), 0)]
    })
    expectTypeOf(race.pipe(DurableDeferred.into(Reply))).toEqualTypeOf<Effect.Effect<number, string, Inside>>()
    expectTypeOf(DurableDeferred.done(Reply, { token, exit: Exit.succeed(1) })).toEqualTypeOf<
      Effect.Effect<void, DurableDeferred.TokenInvalid, Runtime>
    >()
    expectTypeOf(DurableDeferred.tokenFromPayload(WaitFor.deferred("go"), { flow: Fulfil, payload })).toEqualTypeOf<
      Effect.Effect<DurableDeferred.Token>
    >()
    // @ts-expect-error A plain string is no token.
    void DurableDeferred.succeed(Reply, { token: "token", value: 1 })
  })

  it("gives an answer its own type", () => {
    const answer = HumanTask.action
      .call({ name: "q", kind: "json", prompt: "?", schema: { type: "object", required: ["ok"] } })
      .pipe(HumanTask.decode(Schema.Struct({ ok: Schema.Boolean })))
    expectTypeOf(answer).toEqualTypeOf<Node.Node<{ readonly ok: boolean }, HumanTask.HumanTaskFailed>>()
  })

  it("inspects a plan, and registers a handler of its own", () => {
    expectTypeOf(Graph.drafts(Graph.build(Fulfil, payload))).toEqualTypeOf<ReadonlyArray<Plan.NodeDraft>>()
    const handler = Deadline.bound({ flowName: "f", deadline: 5 })(Flow.withRollback(weigh, () => Effect.void))
    const registered = FlowRuntime.FlowRuntime.use((runtime) => runtime.register(Fulfil, () => handler))
    expectTypeOf(Layer.effectDiscard(registered)).toEqualTypeOf<Layer.Layer<never, never, Runtime>>()
  })

  it("loops by naming its own flow", () => {
    const fields = Schema.Struct({ n: Schema.Number })
    const Loop: Flow.Flow<"loop", typeof fields, Schema.Number> = Flow.make("loop", {
      payload: fields,
      success: Schema.Number,
      body: ({ n }) => (n > 3 ? Flow.done(n) : Loop.to({ n: n + 1 }))
    })
    expectTypeOf(Loop).toExtend<Flow.AnyWithProps>()
    expectTypeOf<Flow.PayloadSchema<typeof Loop>>().toEqualTypeOf<typeof fields>()
    expectTypeOf<Flow.RequirementsClient<typeof Loop>>().toBeNever()
    expectTypeOf<Flow.RequirementsHandler<typeof Loop>>().toBeNever()
  })

  it("must give a class to every code of an error that it registers", () => {
    // @ts-expect-error "lost" has no class.
    const rows = { late: "wait" } satisfies Fault.Rows<"late" | "lost">
    expectTypeOf(Fault.of(rows)).toEqualTypeOf<Fault.Fault>()
  })
})
