/** The data that a built graph gives for each of its nodes. */
import * as Schema from "effect/Schema"
import type * as Effects from "./Effects.ts"
import * as FileSet from "./FileSet.ts"
import type * as Placement from "./Placement.ts"
import { describeRemovedWrite } from "./removedWrites.ts"

/** The files that a node reads, writes and removes, and how strictly it is held to them. */
export const NodeEffects = Schema.Struct({
  reads: Schema.Array(FileSet.Entry),
  writes: Schema.Array(FileSet.Entry),
  removes: Schema.optional(Schema.Array(FileSet.Pattern)),
  boundaryMode: FileSet.BoundaryMode
}).check(Schema.makeFilter(({ writes, removes }) => describeRemovedWrite(writes, removes)))
export type NodeEffects = typeof NodeEffects.Type

/** What a node depends on: a value written in the body (as a digest), another node's result, or only its turn. */
export type Input =
  | { readonly _tag: "Literal"; readonly digest: string }
  | { readonly _tag: "Ref"; readonly from: string; readonly path: ReadonlyArray<string> }
  | { readonly _tag: "Pending"; readonly from: string }

/** Everything that decides what a node does, as JSON. Its priority and its place in the source are left out. */
export interface KeyMaterial {
  readonly tier: Effects.Tier
  readonly body: Readonly<Record<string, unknown>>
  readonly inputs: ReadonlyArray<Input>
  readonly layers: ReadonlyArray<string>
  readonly capabilities: ReadonlyArray<string>
  readonly envelope: Effects.Declaration | undefined
  readonly effects: NodeEffects | undefined
  readonly placement: Placement.Placement | undefined
}

/** One node as plain data. */
export interface NodeDraft {
  readonly id: string
  readonly kind: "step"
  readonly material: KeyMaterial
  readonly effects: NodeEffects
}
