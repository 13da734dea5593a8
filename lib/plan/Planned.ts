/** Placeholders for results that do not exist yet. A body may pass one on or pick a field of it, and nothing else. */
import type * as Redacted from "effect/Redacted"
import { noteFieldRead } from "./fieldReads.ts"
import { GraphBuildError } from "./GraphBuildError.ts"

/** The key under which a placeholder holds its reference. */
export const TypeId: unique symbol = Symbol.for("@smthrs/plan/Planned")

/** What a placeholder stands for: the result of `node`, or the field of it at `path`. */
export interface Reference {
  readonly node: string
  readonly path: ReadonlyArray<string>
}

/** The brand of a placeholder for a `T`, without its fields. Accept this where any such placeholder will do. */
export interface Of<out T> {
  readonly [TypeId]: Reference & { readonly _T: () => T }
}

/** A placeholder for a `T`. Each field of it is a placeholder too. */
export type Planned<T> = Of<T> & Fields<NonNullable<T>, T extends null | undefined ? undefined : never>

// A scalar poses as a symbol, the one type that TypeScript refuses in a template or beside a string's `+`.
type Fields<T, Missing> = [T] extends [never]
  ? unknown
  : [T] extends [string | number | boolean | bigint]
    ? symbol
    : [T] extends [Date | Redacted.Redacted<unknown>]
      ? unknown
      : [T] extends [ReadonlyArray<infer Item>]
        ? { readonly [K in keyof T & `${number}`]: Planned<T[K] | Missing> } & Items<Item, Missing>
        : [T] extends [object]
          ? { readonly [K in Exclude<keyof T, "then" | symbol>]: Planned<T[K] | Missing> }
          : unknown

interface Items<Item, Missing> {
  readonly [index: number]: Planned<Item | Missing>
  readonly length: Planned<number | Missing>
}

const conversions = new Set<PropertyKey>([Symbol.toPrimitive, Symbol.iterator, "valueOf", "toString", "toJSON"])

const placeholder = (target: Reference): unknown => {
  const refuse = (): never => {
    throw new GraphBuildError({
      code: "planned_value_computed",
      ...target,
      message:
        `The body computed on ${target.path.length > 0 ? `"${target.path.join(".")}" of ` : ""}the result of ` +
        `"${target.node}", which does not exist until the flow runs. Pass it on as it is, put it in a string with ` +
        "Node.text`...`, compute on it with Node.compute or Node.map, or decide on it with Node.when or Node.branch."
    })
  }
  // Only a proxy of a function can trap a call.
  return new Proxy(refuse, {
    get: (_, key) => {
      if (key === TypeId) return target
      if (conversions.has(key)) return refuse
      // With a `then`, promises would take the placeholder for one of their own.
      if (key === "then" || typeof key === "symbol") return undefined
      const field = { node: target.node, path: [...target.path, key] }
      noteFieldRead(field)
      return placeholder(field)
    },
    apply: refuse,
    has: refuse,
    ownKeys: refuse,
    getOwnPropertyDescriptor: refuse,
    set: refuse,
    defineProperty: refuse,
    deleteProperty: refuse
  })
}

/** A placeholder for the result of the node at this address. */
export const make = <T = unknown>(nodeId: string): Planned<T> => placeholder({ node: nodeId, path: [] }) as Planned<T>

/** What a placeholder stands for, or `undefined` for any other value. */
export const reference = (value: unknown): Reference | undefined =>
  typeof value === "function" ? (value as Partial<Of<unknown>>)[TypeId] : undefined

/** Whether a value is a placeholder. */
export const isPlanned = (value: unknown): value is Planned<unknown> => reference(value) !== undefined
