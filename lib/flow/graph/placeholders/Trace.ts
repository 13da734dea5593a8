/** The state of one trace, which follows placeholders through source text without running it. */
import type { AnyNode } from "acorn"
import * as Planned from "../../../plan/Planned.ts"
import { scopesOf } from "./inspect.ts"
import {
  type Cell,
  type Closure,
  holdsPlaceholder,
  isPlaceholder,
  type Outer,
  type Placeholder,
  type Possible,
  type Scope,
  type Source,
  union,
  unknown,
  type Value
} from "./values.ts"

/** The uses of a value that may do no harm. Any other use of a placeholder, such as `=== "yes"`, is refused. */
export type Test =
  | "truthy" // `if (x)`, `!x`, `x && y`
  | "missing" // `x === undefined`, `x != null`
  | "fallback" // `x ?? y`, `{ x = y }`
  | "default" // `(x = y) => ...`
  | "kind" // `typeof x`, `Array.isArray(x)`
  | "object" // `x.map(f)`, `...x`, `x instanceof Y`: a helper may keep these for values that are objects

/** A piece of a function's source. */
export interface Place {
  readonly source: Source
  readonly node: AnyNode
}

/** A place where a placeholder is used as if it were its value. */
export interface Misuse extends Place {
  /** The calls that lead there, innermost first. */
  readonly callers: ReadonlyArray<Place>
  readonly placeholder: Placeholder
  readonly test: Test | undefined
  /** The code is also meant for real values, as a helper is. */
  readonly isShared: boolean
  /** It is in a callback that runs with the flow, and not at the build. */
  readonly runsLater: boolean
}

/** How far a trace looks. Each level takes in those before it. */
export const Reach = {
  /** The function's own source. The result holds for every function with that source. */
  source: 0,
  /** The helpers that it hands a placeholder to. */
  helpers: 1,
  /** Every outer variable, since one may hold a placeholder. */
  variables: 2,
  /** Every function that it calls, and the builders that it writes. */
  everything: 3
} as const
export type Reach = (typeof Reach)[keyof typeof Reach]

/** Bounds a trace to some tens of milliseconds, however much code it can reach. */
const mostSteps = 200_000

const keyOf = ({ index, path }: Placeholder) => JSON.stringify([index, path])

export class Trace {
  readonly misuses: Array<Misuse> = []
  /** What each placeholder stands for, by its index. */
  readonly references: Array<Planned.Reference>
  /** A placeholder went where the trace cannot follow it exactly, so a test of it may have been missed. */
  isIncomplete = false
  /** A placeholder was put in an outer variable, where any other callback may find it. */
  hasLeak = false
  /** The functions that are being traced, outermost first. */
  stack: ReadonlyArray<AnyNode> = []
  /** The calls of real functions that are being traced, innermost first. */
  callers: ReadonlyArray<Place> = []
  /** Whether the code at hand may be given real values too, as a helper or a flow's body may. */
  isShared = false
  /** Whether the code at hand is in one of `runLater`. */
  runsLater = false
  /** The strings and numbers that the traced code spells out. */
  readonly literals = new Set<unknown>()
  /** Closures that nothing has called so far, each with the state in which it was made. */
  readonly uncalled = new Map<Closure, Pick<Trace, "stack" | "callers" | "isShared" | "runsLater">>()
  /** Callbacks that run with the flow, such as a `map`'s. Nothing fills in a placeholder that one of them returns. */
  readonly runLater = new Set<Possible>()
  /** The real values that were met, at `Reach.everything`. */
  readonly met = new Set<unknown>()
  /** The real functions that were traced with nothing of note in their arguments. */
  readonly visited = new Set<unknown>()
  /** The functions that were seen to use a local variable of the code around them, which may differ at the next build. */
  readonly withLocals = new Set<unknown>()
  readonly reach: Reach
  /** The placeholders that the code has given to `Planned.isPlanned`. */
  readonly recognised = new Set<string>()
  readonly #scopes = new Map<unknown, ReturnType<typeof scopesOf>>()
  #changes: Map<Cell, Value> | undefined
  #steps = 0

  constructor(reach: Reach, references: ReadonlyArray<Planned.Reference>) {
    this.reach = reach
    this.references = [...references]
  }

  /** Counts a step, and says whether it may be taken. */
  mayGoOn(): boolean {
    if (++this.#steps > mostSteps) this.isIncomplete = true
    return this.#steps <= mostSteps
  }

  placeholderFor(reference: Planned.Reference): Value {
    return [{ kind: "placeholder", index: this.references.push(reference) - 1, path: [] }]
  }

  /** Notes that `node` needs the real value of something. */
  use(value: Value, node: AnyNode, { source }: Scope, test?: Test): void {
    const { callers, runsLater } = this
    const isShared = this.isShared || value.length > 1
    for (const placeholder of value.filter(isPlaceholder)) {
      if (this.recognised.has(keyOf(placeholder))) continue
      this.misuses.push({ source, node, callers, placeholder, test, isShared, runsLater })
    }
  }

  /** Notes that a value goes where the trace cannot follow it exactly. */
  lose(value: Value): void {
    this.isIncomplete ||= holdsPlaceholder(value)
  }

  /** Code that has asked whether a value is a placeholder is trusted with it from there on. */
  recognise(value: Value): void {
    for (const placeholder of value.filter(isPlaceholder)) this.recognised.add(keyOf(placeholder))
  }

  assign(cell: Cell, value: Value): void {
    if (this.#changes?.has(cell) === false) this.#changes.set(cell, cell.value)
    cell.value = value
  }

  /**
   * Traces paths of which one is taken, each from the same state, and then merges what they assigned. A path gives
   * `true` if it leaves the function, and so does this if all of them do.
   */
  oneOf(...paths: ReadonlyArray<() => boolean>): boolean {
    const outer = this.#changes
    const endings: Array<Map<Cell, Value>> = []
    const kept = new Map<Cell, Value>()
    for (const path of paths) {
      const changes = (this.#changes = new Map<Cell, Value>())
      const leaves = path()
      const ending = new Map(Array.from(changes.keys(), (cell) => [cell, cell.value]))
      for (const [cell, before] of changes) cell.value = before
      if (!leaves) endings.push(ending)
      // A closure that the path has made is traced later, and must still find the path's own variables.
      for (const [cell, value] of ending) if (cell.value.length === 0) kept.set(cell, value)
    }
    this.#changes = outer
    for (const cell of new Set(endings.flatMap((ending) => [...ending.keys()]))) {
      kept.set(cell, union(endings.map((ending) => ending.get(cell) ?? cell.value)))
    }
    for (const [cell, value] of kept) this.assign(cell, value)
    return endings.length === 0
  }

  /** Traces a path that may or may not be taken. */
  maybe(path: () => unknown): void {
    this.oneOf(
      () => path() === true,
      () => false
    )
  }

  /** A variable that the source does not declare. */
  outerVariable(name: string, { callback }: Source): Outer {
    const find = () => {
      if (!this.#scopes.has(callback)) this.#scopes.set(callback, scopesOf(callback))
      return this.#scopes.get(callback)?.find((variables) => name in variables)
    }
    const read = () => {
      const scope = this.reach === Reach.source ? undefined : find()
      // The last two scopes are the module's and the globals.
      if (scope && !this.#scopes.get(callback)!.slice(-2).includes(scope)) this.withLocals.add(callback)
      return scope && { value: scope[name] }
    }
    return { kind: "outer", name, read, peek: () => find()?.[name] }
  }

  /** The value, with any outer variable that holds a placeholder turned into that placeholder. */
  lookInto(value: Value): Value {
    if (this.reach < Reach.variables) return value
    return value.flatMap((possible) => {
      if (possible.kind !== "outer") return [possible]
      const found = possible.read()
      if (found === undefined) return unknown
      this.met.add(found.value)
      const reference = Planned.reference(found.value)
      return reference ? this.placeholderFor(reference) : [possible]
    })
  }
}
