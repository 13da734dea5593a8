/** A scenario's flows, written with the public library. Every step reports to the outside world. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { constant } from "effect/Function"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { DispatchSite } from "../../../flow/Action/StepIdentity.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import { Action, DurableClock, Flow, HumanTask, Interpreter, RetryPolicy, Sleep, WaitFor } from "../../../flow/index.ts"
import { sha256 } from "../../../plan/digest.ts"
import { Node } from "../../../plan/index.ts"
import type { Workspace } from "../../workspace/Workspace.ts"
import type { Outside } from "./Outside.ts"
import { makePatterns } from "./patterns.ts"
import type { FlowShape, Scenario, Shape, StepShape } from "./scenario.ts"

const policiesOf = ({ name, tier, keyed, isAsync, backoffMillis: ms = isAsync ? 100 : undefined }: StepShape) => ({
  success: Schema.String,
  error: Schema.String,
  tier,
  idempotencyKey: keyed ? name : undefined,
  timeout: isAsync ? 30_000 : undefined,
  retryPolicy: ms === undefined ? undefined : RetryPolicy.make({ initialMs: ms, factor: 1, maxMs: ms, maxAttempts: 2 })
})

/** The work needs the engine's clock and workspace, so it runs with the services of the step that called the function. */
const asPromise = (work: Effect.Effect<string, string, Workspace | FlowInstance>, { signal }: Action.Step) =>
  Effect.runPromiseWith(Fiber.getCurrent()!.context as Context.Context<Workspace | FlowInstance>)(
    Effect.mapError(work, (message) => new Error(message)),
    { signal }
  )

export const layerOf = (scenario: Scenario, outside: Outside) => {
  const layers: Array<Layer.Layer<never, never, Workspace>> = []
  const patterns = makePatterns(scenario, outside)
  type Builder = (input: unknown) => Node.Node<unknown, unknown, unknown>

  /** The witness tells steps apart by name, so in a loop the name gains digits for the item and for its run. */
  const work = Effect.fnUntraced(function* (shape: StepShape, input: unknown) {
    if (!shape.isInLoop) return yield* outside.work(shape, input)
    const site = Option.getOrElse(yield* Effect.serviceOption(DispatchSite), () => "")
    const item = JSON.stringify([(yield* FlowInstance).lineageId, site.match(/\.each\.\d+/g)])
    const name = `${shape.name}0${parseInt(sha256(item).slice(0, 6), 16)}`
    return yield* outside.work({ ...shape, name, action: shape.name }, input)
  })

  const step = (shape: StepShape): Builder => {
    const payload = { input: Schema.Any }
    const declared = shape.nested
      ? Action.make(`around-${shape.name}`, { payload, success: Schema.String, error: Schema.String })
      : Action.make(shape.name, { payload, ...policiesOf(shape) })
    const typed = declared as Action.Declared<string, Schema.Struct<typeof payload>, Schema.String, Schema.String>
    if (shape.isAsync && !shape.nested) {
      layers.push(typed.implement(({ input }, step) => asPromise(work(shape, input), step)))
      return (input) => declared.call({ input })
    }
    const implementation = typed.toLayer(({ input }) =>
      shape.nested
        ? Effect.tap(Action.make({ name: shape.name, ...policiesOf(shape), execute: work(shape, input) }), () =>
            DurableClock.sleep({ name: shape.name, duration: "2 minutes" })
          )
        : work(shape, input)
    )
    layers.push(implementation)
    return (input) => declared.call({ input })
  }

  const composite = (shape: Extract<Shape, { parts: unknown }>, tag: string): Builder => {
    const parts = shape.parts.map((part) => builder(part, tag))
    const [first, second, third] = parts as [Builder, Builder, Builder]
    const members = (input: unknown) => Object.fromEntries(parts.map((part, position) => [`m${position}`, part(input)]))
    const builders: Record<typeof shape.kind, Builder> = {
      all: (input) => Node.all(members(input)),
      race: (input) => Node.race(members(input)),
      any: (input) => Node.any(members(input)),
      quorum: (input) => Node.quorum(2, members(input)),
      andThen: (input) => Node.andThen(first(input), second(input)),
      bind: (input) => Node.bindPlanned(first(input), second),
      steps: (input) =>
        Node.steps()
          .step("first", () => first(input))
          .step("second", (earlier) => second(earlier.first))
          .step("note", (earlier) => Node.compute(earlier.second, (value) => JSON.stringify(value) ?? ""))
          .step("text", ({ note }) => Node.succeed(Node.text`Got ${note}`))
          .return((all) => all.second),
      when: (input) =>
        Node.steps()
          .step("value", () => first(input))
          .step("taken", ({ value }) => Node.compute(value, () => "taken" in shape && shape.taken))
          .return(({ value, taken }) =>
            Node.when(
              taken,
              () => second(value),
              () => third(value)
            )
          ),
      each: (input) => {
        const { concurrency, collects } = shape as Extract<Shape, { kind: "each" }>
        const list = Array.from({ length: concurrency + 1 }, () => input)
        return Node.forEach(list, first, { concurrency, onError: collects ? "collect" : "fail" })
      },
      catch: (input) => Node.catch(first(input), { onFailure: second }),
      map: (input) => Node.map(first(input), (value) => [value]),
      priority: (input) => Node.priority(first(input), 1),
      branch: (input) =>
        Node.branch(first(input), { if: () => "taken" in shape && shape.taken, then: second, else: third })
    }
    return builders[shape.kind]
  }

  const builder = (shape: Shape, tag: string): Builder => {
    if ("parts" in shape) return composite(shape, tag)
    if (shape.kind === "pattern") return constant(patterns.build(shape, tag))
    if (shape.kind === "step") {
      const [work, undo] = [step(shape), shape.undo && step(shape.undo)]
      return undo ? (input) => Node.undo(work(input), undo) : work
    }
    if (shape.kind === "timer") return () => Node.map(Sleep.action.call({ millis: shape.millis }), () => "slept")
    if (shape.kind === "signal") return () => WaitFor.action.call({ name: shape.name })
    if (shape.kind === "child") {
      const child = flowOf(shape.flow)
      return (input) => child.child({ input })
    }
    if (shape.kind !== "question")
      return () => (shape.kind === "fail" ? Node.fail(shape.name) : Node.succeed(shape.name))
    const question = HumanTask.action.call({
      name: shape.name,
      kind: "ask",
      prompt: "Well?",
      timeoutMs: shape.timeoutMs
    })
    return () => Node.catch(question, { onFailure: ({ code }) => Node.fail(code) })
  }

  const flowOf = ({
    tag,
    body,
    next
  }: FlowShape): Flow.Flow<string, Schema.Struct<{ input: Schema.Any }>, Schema.Any, Schema.Any, unknown> => {
    const build = builder(body, tag)
    const following = next && flowOf(next)
    const change = outside.isChanged(tag) ? scenario.deploy : "same"
    const schemas = { payload: { input: Schema.Any }, success: Schema.Any, error: Schema.Any }
    const planFor = (input: unknown) => {
      const built = build(change === "other input" ? [input] : input)
      const plan = change === "moved" || outside.isRegrouped?.(tag) ? Node.map(built, (value) => value) : built
      return following ? Node.bindPlanned(plan, (value) => following.to({ input: value })) : plan
    }
    // Some flows are loops, which go round once before they do their work.
    const flow =
      body.kind === "steps"
        ? Flow.loop(tag, {
            ...schemas,
            payload: { input: Schema.Any, isReady: Schema.optional(Schema.Boolean) },
            body: ({ input, isReady }, { again }) => (isReady ? planFor(input) : again({ isReady: true }))
          })
        : Flow.make(tag, { ...schemas, body: ({ input }) => planFor(input) })
    return flow.annotate(Flow.SuspendOnFailure, outside.parksOnFailure ?? false) as ReturnType<typeof flowOf>
  }

  const root = Interpreter.layer(flowOf(scenario.flow))
  return Layer.mergeAll(root, ...layers, ...patterns.layers)
}
