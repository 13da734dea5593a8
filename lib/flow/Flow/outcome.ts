/** The ways in which a body ends a round on purpose. */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { makeNode } from "../../plan/makeNode.ts"
import type * as Node from "../../plan/Node.ts"
import { WaitingAnnotation } from "../FlowRuntime/instance.ts"

/** Ends the lineage with a value. */
export interface Done<A = unknown> {
  readonly _tag: "Done"
  readonly value: A
}
/** The schema of a `Done`. */
export const Done = Schema.TaggedStruct("Done", { value: Schema.Unknown })

/** Opens the next round on a flow. `payload` is in its JSON form. */
export interface To<Payload = unknown> {
  readonly _tag: "To"
  readonly flow: string
  readonly payload: Payload
}
/** The schema of a `To`. */
export const To = Schema.TaggedStruct("To", { flow: Schema.String, payload: Schema.Unknown })

/** Parks the round until it is resumed. */
export interface Park {
  readonly _tag: "Park"
  readonly reason: WaitingAnnotation
}
/** The schema of a `Park`. */
export const Park = Schema.TaggedStruct("Park", { reason: WaitingAnnotation })

/** Any of the three. */
export type Outcome<A = unknown> = Done<A> | To | Park
/** The schema of an `Outcome`. */
export const Outcome = Schema.Union([Done, To, Park])

const marker = Symbol.for("@smthrs/flow/Flow/Outcome")

type Ceilings = ReadonlyArray<ReadonlyArray<string>>

/** Sets an outcome apart from data of the same shape. A handoff carries its capability grants in the mark. */
export const markOutcome = <A extends object>(outcome: A, ceilings: Ceilings = []): A =>
  Object.defineProperty(outcome, marker, { value: ceilings })

export const ceilingsOf = (outcome: To): Ceilings => Reflect.get(outcome, marker) as Ceilings

/** Whether a settled value came from `done`, `park` or `to`. Data that only has their shape does not count. */
export const isOutcome = (value: unknown): value is Outcome => Predicate.hasProperty(value, marker)

/** Ends the lineage with a value. */
export const done = <A>(value: A): Node.Node<Node.Succeed<Done<A>>> =>
  makeNode({ _tag: "Succeed", outcome: "done", value: { _tag: "Done", value } })

/** Parks the round under a reason. Nothing wakes it but a resume, which parks again if it takes the same path. */
export const park: {
  (reason: WaitingAnnotation): Node.Node<Park>
  (reason: string, token?: string): Node.Node<Park>
} = (reason: WaitingAnnotation | string, token?: string) =>
  makeNode<Park, never, never>({
    _tag: "Succeed",
    outcome: "park",
    value: { _tag: "Park", reason: typeof reason === "string" ? { reason, token } : reason }
  })
