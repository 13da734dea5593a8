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
  /** It is in an item of a loop, and so counts as another step in each item. */
  readonly isInLoop?: boolean
  /** The name of its action, where `name` is that of one item's step. */
  readonly action?: string
  /** It has a timeout of 30 seconds. Unless nested, it is an async function, whose failures are undeclared throws. */
  readonly isAsync?: boolean
  /** It is inside a `Node.undo`, whose undo is this other step. */
  readonly undo?: StepShape
}

/** `patterns.ts` has the code of each. */
export type Pattern = { readonly kind: "pattern"; readonly name: string } & (
  | { readonly pattern: "approval"; readonly payee: string }
  | { readonly pattern: "slot"; readonly way: "plan" | "inside" | "inline"; readonly isFirst: boolean }
  | { readonly pattern: "fee" | "batch" | "fickle branch" }
)

export type Shape =
  | StepShape
  | Pattern
  | { readonly kind: "question"; readonly name: string; readonly timeoutMs: number | undefined }
  | { readonly kind: "signal"; readonly name: string }
  | { readonly kind: "timer"; readonly millis: number }
  | { readonly kind: "succeed" | "fail"; readonly name: string }
  | { readonly kind: "child"; readonly flow: FlowShape }
  | { readonly kind: "all" | "race" | "any" | "quorum"; readonly parts: ReadonlyArray<Shape> }
  | { readonly kind: "andThen" | "bind" | "steps" | "catch" | "map" | "priority"; readonly parts: ReadonlyArray<Shape> }
  | {
      readonly kind: "each"
      readonly parts: ReadonlyArray<Shape>
      readonly concurrency: number
      readonly collects: boolean
    }
  | { readonly kind: "branch" | "when"; readonly parts: ReadonlyArray<Shape>; readonly taken: boolean }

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
  /** The code that a deploy brings differs in this way. A `harmless` one has only another fingerprint. */
  readonly deploy: "same" | "harmless" | "moved" | "other input" | "other amount" | "call moved" | "reordered"
  /** It comes with the first restart after this many steps have run or questions been read. */
  readonly deployAfter: number
  /** Now and then its bodies build another plan, with no deploy. */
  readonly hasImpureBodies: boolean
  /** The process dies again after this many commits of its recovery. */
  readonly secondCrash: number | undefined
  readonly maxActiveRuns: number
}

/** Gives a pattern in place of the leaf at this position, or nothing. */
type Patterns = (position: number, name: string) => Pattern | undefined

export const undoPrefix = "undo-"

/** Gives some steps an undo. It draws nothing from `random`, so a seed's other choices stay as they are. */
const withUndo = (step: StepShape, number: number): StepShape => {
  if (number % 2 === 0 || step.nested) return step
  const undo = { name: undoPrefix + step.name, tier: "irreversible", isAsync: false, failures: number % 3 } as const
  return { ...step, undo: { ...step, ...undo } }
}

export const shapes = (random: Random, patterns?: Patterns, { hasLoops = false } = {}) => {
  let loopsAround = 0
  let leaves = 0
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
    nested: random(8) === 0,
    isInLoop: loopsAround > 0,
    isAsync: names % 3 === 0
  })

  /** Equal items share only the success of a sealed step with a key, and the witness knows one failure for a key. */
  const sharable = (made: StepShape): StepShape =>
    made.isInLoop && made.keyed && made.tier === "sealed" ? { ...made, failures: 0, isAsync: false } : made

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
    if (kind === "step") return withUndo(sharable(step()), names)
    if (kind === "timer") return { kind, millis: pick(random, [500, 90_000]) }
    return kind === "question"
      ? { kind, name: name(kind), timeoutMs: pick(random, [undefined, 70_000]) }
      : { kind, name: name(kind) }
  }

  /** Its template is one part, and its list has two or three equal items. */
  const loop = (size: number): Shape => {
    loopsAround++
    const parts = [shape(size)]
    loopsAround--
    return { kind: "each", parts, concurrency: 1 + random(2), collects: random(3) === 0 }
  }

  /** A plan with `size` leaves. */
  const shape = (size: number): Shape => {
    if (hasLoops && size <= 2 && loopsAround < 2 && random(loopsAround > 0 ? 10 : 2) === 0) return loop(size)
    if (random(8) === 0) return { kind: "child", flow: flow(size) }
    if (random(10) === 0) return { kind: pick(random, ["map", "priority"]), parts: [shape(size)] }
    if (size === 1) return patterns?.(leaves++, name("step")) ?? leaf()
    // A pattern needs both of two parts to run more often than chance would have it.
    const kind =
      patterns && random(2) === 0
        ? "andThen"
        : pick(random, ["all", "race", "any", "quorum", "andThen", "bind", "steps", "catch", "branch"])
    const first = 1 + random(size - 1)
    const parts = [shape(first), shape(size - first)]
    if (kind === "branch") return { kind: size % 2 ? "when" : kind, parts: [...parts, leaf()], taken: random(2) === 0 }
    return kind === "quorum" ? { kind, parts: [...parts, leaf()] } : ({ kind, parts } as Shape)
  }

  const flow = (size: number): FlowShape => {
    const later = size > 1 && random(5) === 0 ? 1 + random(size - 1) : 0
    return { tag: name("flow"), body: shape(size - later), next: later > 0 ? flow(later) : undefined }
  }
  return flow
}

type Code = Pick<Scenario, "flow" | "deploy" | "hasImpureBodies">

const plainCode = (random: Random): Code => ({
  flow: shapes(random)(pick(random, [1, 2, 2, 3, 3, 4, 5])),
  deploy: pick(random, ["same", "same", "same", "harmless", "moved", "other input"]),
  hasImpureBodies: false
})

const loopingCode = (random: Random): Code => ({
  flow: shapes(random, undefined, { hasLoops: true })(pick(random, [1, 2, 2, 3])),
  deploy: pick(random, ["same", "same", "harmless", "moved", "other input"]),
  hasImpureBodies: false
})

const impureCode = (random: Random): Code => {
  const patterns: Patterns = (_, name) => (random(2) ? { kind: "pattern", pattern: "fickle branch", name } : undefined)
  return { flow: shapes(random, patterns)(2 + random(2)), deploy: "same", hasImpureBodies: random(2) === 0 }
}

/** One sub-flow asks and pays, and is called for several payees or twice for one. */
const approvingCode = (random: Random): Code => {
  const patterns: Patterns = (_, name) =>
    random(4) ? { kind: "pattern", pattern: "approval", name, payee: pick(random, ["Ann", "Bob"]) } : undefined
  const flow = shapes(random, patterns)(2 + random(2))
  return { flow, deploy: pick(random, ["same", "harmless", "other amount", "other amount"]), hasImpureBodies: false }
}

/** A payment that may move between two slots, anywhere among steps, children and rounds, beside others that stay. */
const movingCode = (random: Random): Code => {
  const size = 2 + random(3)
  const first = random(size - 1)
  const second = first + 1 + random(size - first - 1)
  const deploy = pick(random, ["same", "harmless", "moved", "reordered", "call moved", "call moved", "call moved"])
  const patterns: Patterns = (position, name) => {
    const isSlot = position === first || position === second
    if (isSlot && (deploy === "call moved" || deploy === "same")) {
      const way = pick(random, ["plan", "inside", "inline"])
      return { kind: "pattern", pattern: "slot", name, way, isFirst: position === first }
    }
    const isBatch = deploy === "reordered" ? position === first : random(6) === 0
    return isSlot || random(2) ? { kind: "pattern", pattern: isBatch ? "batch" : "fee", name } : undefined
  }
  return { flow: shapes(random, patterns)(size), deploy, hasImpureBodies: false }
}

/** `kinds` are what its code may be like. */
export const scenarioOf = (
  seed: number,
  kinds = [plainCode, plainCode, plainCode, loopingCode, impureCode, approvingCode, movingCode, movingCode]
): Scenario => {
  const random = seeded(seed)
  const code = pick(random, kinds)(random)
  const commands = Array.from({ length: pick(random, [0, 0, 1, 2]) }, () => {
    return [3 + random(8), pick(random, ["cancel", "quarantine", "quarantine", "signal"])] as const
  })
  return {
    ...code,
    commands: new Map(commands),
    isEager: random(2) === 0,
    deployAfter: pick(random, [0, 1, 1, 1, 2]),
    secondCrash: random(4) === 0 ? 1 + random(6) : undefined,
    maxActiveRuns: pick(random, [1, 2, 1_000, 1_000])
  }
}

/** A scenario with no pattern in it. */
export const plainScenarioOf = (seed: number): Scenario => scenarioOf(seed, [plainCode])

export function* partsOf(flow: FlowShape | undefined): Generator<Shape> {
  for (const stack = flow ? [flow.body] : []; stack.length > 0;) {
    const shape = stack.pop()!
    yield shape
    if ("parts" in shape) stack.push(...shape.parts)
    if (shape.kind === "child") yield* partsOf(shape.flow)
  }
  if (flow) yield* partsOf(flow.next)
}

export const tagsOf = (root: FlowShape): ReadonlyArray<string> => {
  const withRounds = (flow: FlowShape | undefined): Array<string> => (flow ? [flow.tag, ...withRounds(flow.next)] : [])
  return [root, ...[...partsOf(root)].flatMap((shape) => (shape.kind === "child" ? [shape.flow] : []))].flatMap(
    withRounds
  )
}
