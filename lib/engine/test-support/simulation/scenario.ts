/** What one seed stands for: a random flow, and what people do to it. */

export type Random = (below: number) => number

/** A small generator (SplitMix32) whose sequence depends on the seed alone. */
export const seeded = (seed: number): Random => {
  let state = seed >>> 0
  return (below) => {
    let mixed = (state = (state + 0x9e3779b9) >>> 0)
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad)
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return ((mixed ^ (mixed >>> 15)) >>> 0) % below
  }
}

export const pick = <const A>(random: Random, choices: ReadonlyArray<A>): A => choices[random(choices.length)]!

export interface StepShape {
  readonly kind: "step"
  readonly name: string
  readonly tier: "sealed" | "compensable" | "irreversible"
  readonly keyed: boolean
  /** Its first attempts fail. */
  readonly failures: number
  /** One retry after this long, which is in memory or on a durable timer. */
  readonly backoffMillis: number | undefined
  readonly takesMillis: number
  /** It is an inline action, dispatched by a declared one that then waits on a clock. */
  readonly nested: boolean
}

export type Shape =
  | StepShape
  | { readonly kind: "question"; readonly name: string; readonly timeoutMs: number | undefined }
  | { readonly kind: "signal"; readonly name: string }
  | { readonly kind: "timer"; readonly millis: number }
  | { readonly kind: "succeed" | "fail"; readonly name: string }
  | { readonly kind: "child"; readonly flow: FlowShape }
  | { readonly kind: "all" | "race" | "any" | "quorum"; readonly parts: ReadonlyArray<Shape> }
  | { readonly kind: "andThen" | "bind" | "catch" | "map" | "priority"; readonly parts: ReadonlyArray<Shape> }
  | { readonly kind: "branch"; readonly parts: ReadonlyArray<Shape>; readonly taken: boolean }

export interface FlowShape {
  readonly tag: string
  readonly body: Shape
  /** The flow of the next round. */
  readonly next: FlowShape | undefined
}

export interface Scenario {
  readonly flow: FlowShape
  /** Commands that are given as the commit of this number begins, whatever the run is doing. */
  readonly commands: ReadonlyMap<number, "cancel" | "quarantine" | "signal">
  /** Questions are answered the moment they are written, and not once all is quiet. */
  readonly isEager: boolean
  /** The code that comes up after the crash differs in this way. */
  readonly deploy: "same" | "moved" | "other input"
  /** The process dies again after this many commits of its recovery. */
  readonly secondCrash: number | undefined
  readonly maxActiveRuns: number
}

export const shapes = (random: Random) => {
  let names = 0
  const name = (prefix: string) => `${prefix}${names++}`

  const step = (): StepShape => ({
    kind: "step",
    name: name("step"),
    tier: pick(random, ["sealed", "sealed", "compensable", "irreversible", "irreversible"]),
    keyed: random(3) === 0,
    failures: pick(random, [0, 0, 0, 0, 1, 2]),
    backoffMillis: pick(random, [undefined, 100, 60_000]),
    takesMillis: pick(random, [0, 0, 0, 1_000, 45_000]),
    nested: random(8) === 0
  })

  const leaf = (): Shape => {
    const kind = pick(random, [
      "step",
      "step",
      "step",
      "step",
      "step",
      "question",
      "question",
      "signal",
      "timer",
      "succeed",
      "fail"
    ])
    if (kind === "step") return step()
    if (kind === "timer") return { kind, millis: pick(random, [500, 90_000]) }
    return kind === "question"
      ? { kind, name: name(kind), timeoutMs: pick(random, [undefined, 70_000]) }
      : { kind, name: name(kind) }
  }

  /** A plan with `size` leaves. */
  const shape = (size: number): Shape => {
    if (random(8) === 0) return { kind: "child", flow: flow(size) }
    if (random(10) === 0) return { kind: pick(random, ["map", "priority"]), parts: [shape(size)] }
    if (size === 1) return leaf()
    const kind = pick(random, ["all", "race", "any", "quorum", "andThen", "bind", "bind", "catch", "branch"])
    const first = 1 + random(size - 1)
    const parts = [shape(first), shape(size - first)]
    if (kind === "branch") return { kind, parts: [...parts, leaf()], taken: random(2) === 0 }
    return kind === "quorum" ? { kind, parts: [...parts, leaf()] } : ({ kind, parts } as Shape)
  }

  const flow = (size: number): FlowShape => {
    const later = size > 1 && random(5) === 0 ? 1 + random(size - 1) : 0
    return { tag: name("flow"), body: shape(size - later), next: later > 0 ? flow(later) : undefined }
  }
  return flow
}

export const scenarioOf = (seed: number): Scenario => {
  const random = seeded(seed)
  const flow = shapes(random)(pick(random, [1, 2, 2, 3, 3, 4, 5]))
  const commands = Array.from({ length: pick(random, [0, 0, 1, 2]) }, () => {
    return [3 + random(8), pick(random, ["cancel", "quarantine", "quarantine", "signal"])] as const
  })
  return {
    flow,
    commands: new Map(commands),
    isEager: random(2) === 0,
    deploy: pick(random, ["same", "same", "same", "same", "moved", "other input"]),
    secondCrash: random(4) === 0 ? 1 + random(6) : undefined,
    maxActiveRuns: pick(random, [1, 2, 1_000, 1_000])
  }
}

export function* partsOf(flow: FlowShape | undefined): Generator<Shape> {
  for (const stack = flow ? [flow.body] : []; stack.length > 0;) {
    const shape = stack.pop()!
    yield shape
    if ("parts" in shape) stack.push(...shape.parts)
    if (shape.kind === "child") yield* partsOf(shape.flow)
  }
  if (flow) yield* partsOf(flow.next)
}
