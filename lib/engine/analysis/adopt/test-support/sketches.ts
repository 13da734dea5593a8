/** Random plans as data, random edits to them, and the flows that they stand for. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, DurableDeferred, Flow, HumanTask, Interpreter, Sleep, WaitFor } from "../../../../flow/index.ts"
import { digestJson } from "../../../../plan/digest.ts"
import { Node } from "../../../../plan/index.ts"

const actionNames = ["read", "pay", "post", "fail", "nest"] as const

/** With `reads`, a call's input has in it the result of the `bind` around it. */
export type Sketch =
  | {
      readonly is: "call"
      readonly action: (typeof actionNames)[number] | "child"
      readonly n: number
      readonly reads: boolean
    }
  | { readonly is: "ask" | "never" | "signal" | "sleep"; readonly n: number }
  | { readonly is: "map" | "guard" | "each" | "undo"; readonly parts: readonly [Sketch] }
  | { readonly is: "then" | "after" | "bind" | "steps" | "all" | "catch"; readonly parts: readonly [Sketch, Sketch] }
  | { readonly is: "branch"; readonly parts: readonly [Sketch, Sketch, Sketch] }
  | { readonly is: "race"; readonly n: number; readonly parts: readonly [Sketch] }

/** Gives a whole number below the bound. */
export type Dice = (bound: number) => number

const twin: Sketch = { is: "call", action: "pay", n: 0, reads: false }

export const makeSketcher = (dice: Dice) => {
  let serial = 10
  const pick = <A>(options: ReadonlyArray<A>) => options[dice(options.length)]!
  const distinctCall = (reads: boolean): Sketch => {
    return { is: "call", action: pick(["read", "pay", "pay", "post", "nest", "child"] as const), n: serial++, reads }
  }
  // A few calls are equal, so that there is something to choose between.
  const call = (): Sketch => (dice(3) === 0 ? twin : distinctCall(dice(2) === 0))
  const wait = (): Sketch => ({ is: pick(["ask", "signal", "sleep"] as const), n: serial++ })
  const fresh = (): Sketch => (dice(4) === 0 ? wait() : distinctCall(false))

  const plan = (depth: number): Sketch => {
    if (depth === 0) return dice(3) === 0 ? wait() : call()
    const part = () => plan(dice(4) === 0 ? 0 : depth - 1)
    const is = pick(["then", "then", "bind", "steps", "all", "branch", "catch", "race", "each"] as const)
    if (is === "each") {
      const rest: Sketch = { is: "then", parts: [wait(), distinctCall(true)] }
      return { is, parts: [{ is: "then", parts: [distinctCall(true), rest] }] }
    }
    if (is === "branch") return { is, parts: [call(), part(), part()] }
    if (is === "catch") {
      const failure: Sketch = { is: "call", action: "fail", n: serial++, reads: false }
      return { is, parts: [dice(2) === 0 ? part() : { is: "then", parts: [part(), failure] }, part()] }
    }
    if (is !== "race") return { is, parts: [part(), part()] }
    const last: Sketch = { is: pick(["ask", "never"] as const), n: serial++ }
    return { is, n: depth, parts: [{ is: "then", parts: [part(), last] }] }
  }

  /** An edit that is `harmless` takes nothing away, and changes no input. */
  const edit = (sketch: Sketch, harmless: boolean): Sketch => {
    if ("parts" in sketch && dice(5) > 1) {
      const at = dice(sketch.parts.length)
      return {
        ...sketch,
        parts: sketch.parts.map((part, n) => (n === at ? edit(part, harmless) : part))
      } as unknown as Sketch
    }
    const edits: Array<() => Sketch> = [
      () => ({ is: serial % 2 ? "map" : "undo", parts: [sketch] }),
      () => ({ is: "guard", parts: [sketch] }),
      () => ({ is: "then", parts: [fresh(), sketch] }),
      () => ({ is: "after", parts: [sketch, fresh()] })
    ]
    if (harmless) return pick(edits)()
    return pick([
      (): Sketch => ({ is: "bind", parts: [fresh(), sketch] }),
      (): Sketch => ({ is: "all", parts: [sketch, fresh()] }),
      (): Sketch => ("parts" in sketch ? pick(sketch.parts) : { ...sketch, n: serial++ })
    ])()
  }

  return {
    edit,
    plan: (): Sketch => ({
      is: "after",
      parts: [
        { is: "then", parts: [call(), plan(3)] },
        { is: "ask", n: serial++ }
      ]
    })
  }
}

/** No test waits for a timer. One that is at least this long belongs to a race, and the innermost is the shortest. */
export const raceMillis = 1_000_000_000

/** Every result follows from the action and its input alone. `calls` gets each, with the owner that the payload names. */
export const makeWorkshop = (calls: Array<readonly [owner: string, call: string]>) => {
  const payload = { owner: Schema.String, input: Schema.Any }
  const work = (name: string, owner: string, input: unknown) =>
    Effect.sync(() => {
      const call = `${name} ${JSON.stringify(input)}`
      calls.push([owner, call])
      return digestJson(call).slice(0, 6)
    })
  const declare = (name: string) =>
    Action.make(name, {
      payload,
      success: Schema.String,
      error: Schema.String,
      tier: name === "pay" || name === "fail" ? "irreversible" : "sealed"
    })
  const actions = new Map(actionNames.map((name) => [name, declare(name)]))
  const layers = [...actions].map(([name, action]) =>
    action.toLayer(({ owner, input }) => {
      const execute = work(name, owner, input)
      if (name === "fail") return Effect.flatMap(execute, Effect.fail)
      if (name !== "nest") return execute
      const inner = Action.make({ name: "inner", tier: "irreversible", success: Schema.String, execute })
      return Effect.tap(inner, Action.idempotencyKey("pause").pipe(Effect.flatMap(pause)))
    })
  )
  const child = Flow.make("child", {
    payload,
    success: Schema.Any,
    error: Schema.Any,
    body: ({ owner, input }) =>
      Node.andThen(actions.get("pay")!.call({ owner, input: ["child", input] }), WaitFor.action.call({ name: "child" }))
  })

  const build = (sketch: Sketch, owner: string, bound: unknown): Node.Node<any, any, any> => {
    const part = (at: number, value = bound) =>
      build((sketch as { parts: ReadonlyArray<Sketch> }).parts[at]!, owner, value)
    switch (sketch.is) {
      case "call": {
        const given = { owner, input: [sketch.n, sketch.reads ? bound : null] }
        return sketch.action === "child" ? child.child(given) : actions.get(sketch.action)!.call(given)
      }
      case "ask":
      case "never":
        return HumanTask.action.call({ name: `${sketch.is} ${sketch.n}`, kind: "json", prompt: "Well?" })
      case "signal":
        return WaitFor.action.call({ name: `signal ${sketch.n}` })
      case "sleep":
        return Node.andThen(Sleep.action.call({ millis: 1_000_000 + sketch.n }), Node.succeed(null))
      case "map":
        return Node.map(part(0), (value) => value)
      case "undo":
        return Node.undo(part(0), (value) => actions.get("post")!.call({ owner, input: ["undo", value] }))
      case "guard":
        return Node.catch(part(0), { error: Schema.Number, onFailure: () => Node.succeed(null) })
      // An item that finished before an edit keeps its old result, so the loop gives none.
      case "each":
        return Node.map(
          Node.forEach([0, 1, 2], (item) => part(0, item), { concurrency: 2 }),
          () => null
        )
      case "then":
        return Node.andThen(part(0), part(1))
      case "after":
        return Node.bindPlanned(part(0), (value) =>
          Node.andThen(Node.succeed(value), Node.andThen(part(1), Node.succeed(value)))
        )
      case "bind":
        return Node.bindPlanned(part(0), (value) => Node.andThen(Node.succeed(value), part(1, value)))
      case "steps":
        return Node.steps()
          .step("first", () => part(0))
          .step("second", ({ first }) => part(1, first))
          .return(({ second }) => second)
      case "all":
        return Node.all({ left: part(0), right: part(1) })
      case "catch":
        return Node.catch(part(0), { onFailure: (error) => part(1, error) })
      case "branch":
        return Node.branch(part(0), {
          if: (value) => digestJson(value) < "8",
          // oxlint-disable-next-line unicorn/no-thenable
          then: () => part(1),
          else: () => part(2)
        })
      case "race": {
        const late = Node.andThen(Sleep.action.call({ millis: raceMillis * sketch.n }), Node.succeed("late"))
        return Node.race({ work: part(0), late })
      }
    }
  }

  /** Each flow is named after its owner. */
  return (sketches: ReadonlyMap<string, Sketch>) => {
    const flows = [...sketches].map(([owner, sketch]) =>
      Flow.make(owner, { payload: {}, success: Schema.Any, error: Schema.Any, body: () => build(sketch, owner, null) })
    )
    return Layer.mergeAll(Layer.empty, ...layers, ...[child, ...flows].map((flow) => Interpreter.layer(flow)))
  }
}

const pause = (key: string) => DurableDeferred.await(DurableDeferred.make(`pause/${key}`, { success: Schema.Json }))
