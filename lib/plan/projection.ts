/** The types of values once a plan has captured them. */
import type * as Redacted from "effect/Redacted"
import type * as Schema from "effect/Schema"
import type * as Planned from "./Planned.ts"
import type { StepFailed } from "./StepFailed.ts"

type Dropped = symbol | ((...args: never) => unknown)

type Fields<A> = {
  [
    K in keyof A as K extends symbol ? never : A[K] extends Planned.Of<unknown> ? K : A[K] extends Dropped ? never : K
  ]: Succeed<A[K]>
}

/** The JSON projection of an `A`. A Date becomes a string or null; a placeholder, its result; a Redacted stays. */
export type Succeed<A> = unknown extends A
  ? A
  : A extends Planned.Of<infer Result>
    ? Result
    : A extends Schema.Json | Redacted.Redacted<unknown> | void
      ? A
      : A extends Date
        ? string | null
        : A extends Dropped | bigint
          ? never
          : A extends ReadonlyArray<unknown>
            ? { [K in keyof A]: Item<A[K]> }
            : A extends { toJSON(): infer Json }
              ? unknown extends Json
                ? Fields<A>
                : Succeed<Json>
              : Fields<A>

type Item<A> = A extends undefined ? null : Succeed<A>

/** The failure that `Node.fail` declares. An error class keeps its type, so that it fits a flow's `error` schema. */
export type Fail<E> =
  E extends Planned.Of<infer Failure> ? Exclude<Failure, StepFailed> : E extends Error ? E : Succeed<E>

/**
 * Beside an inferred type, as in `A | KeepStrings`, this has TypeScript infer "paid" and not `string`, at any depth. A
 * result then fits a `Schema.Literals` with no `as const`. Numbers, booleans and arrays are inferred as usual.
 */
export type KeepStrings = "signalbox/KeepStrings" | { readonly [key: string]: KeepStrings }
