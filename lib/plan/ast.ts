/** The data behind a Node. Building one runs nothing; `Graph.build` walks it. */
import type * as Context from "effect/Context"
import type * as Schema from "effect/Schema"
import type { StepKind } from "./stepKind.ts"
import type { Template } from "./template.ts"

/** Marks a Node. */
export const NodeTypeId = "~@smthrs/plan/Node"

/** Marks a `Node.steps()` that has no `.return` yet. It is not a node. */
export const ChainTypeId = "~signalbox/plan/Steps"

export const isUnfinished = (value: unknown): boolean =>
  typeof value === "object" && value !== null && ChainTypeId in value

export const unfinishedChain = "a Node.steps() with no end. Finish it with .return((results) => value)."

export interface SourceLocation {
  readonly path: string
  readonly line: number
}

/** What a plan needs to know of any declaration that it calls. */
export interface Callee {
  readonly payloadSchema: Schema.Top
  readonly successSchema: Schema.Top
  readonly errorSchema: Schema.Top
  readonly annotations: Context.Context<never>
  readonly declaredAt: SourceLocation | undefined
}

export interface ActionCallee extends Callee {
  readonly name: string
  /** `user`, unless it is one of the built-in actions. */
  readonly kind: StepKind
  readonly tier: "sealed" | "compensable" | "irreversible"
  readonly implementationVersion: string | undefined
  readonly nondeterministic: boolean | undefined
  /** A constant, or a function of the decoded payload. */
  readonly idempotencyKey: unknown
  /** A constant, or a function of the decoded payload. */
  readonly fileBoundary: unknown
}

export interface FlowCallee extends Callee {
  readonly _tag: string
  readonly body: (payload: never) => unknown
}

/** Takes a Planned and should return a Node. */
export type Builder = (planned: never) => unknown

/** Takes placeholders for an item and its index, and should return a Node. */
export type ItemBuilder = (item: never, index: never) => unknown

/** The last step of a chain, and through it all those before. */
export interface StepList {
  readonly name: unknown
  readonly build: Builder
  readonly before: StepList | undefined
}

/** Children are typed as `unknown` where an author can get them wrong, so that the build can name the mistake. */
export type Ast = {
  readonly priority?: number | undefined
  /** Its value, error or payload as it was when the node was made. */
  readonly captured?: Template | undefined
} & (
  | {
      readonly _tag: "Succeed"
      readonly value: unknown
      readonly outcome?: "done" | "park"
      /** It is a loop's list, whose Dates and class instances stay as they are, like those of a payload. */
      readonly keepsTypes?: true
    }
  | { readonly _tag: "Fail"; readonly error: unknown }
  | { readonly _tag: "All"; readonly members: Readonly<Record<string, unknown>> }
  | {
      readonly _tag: "Race"
      readonly mode: "race" | "any" | "quorum"
      readonly count: number
      readonly members: Readonly<Record<string, unknown>>
    }
  | { readonly _tag: "Map"; readonly source: Ast; readonly f: (value: never) => unknown }
  | { readonly _tag: "AndThen"; readonly mode: "barrier"; readonly first: Ast; readonly next: unknown }
  | { readonly _tag: "AndThen"; readonly mode: "bind"; readonly first: Ast; readonly build: Builder }
  | { readonly _tag: "Steps"; readonly last: StepList | undefined; readonly result: Builder }
  | {
      readonly _tag: "Branch"
      readonly subject: Ast
      readonly predicate: (value: never) => boolean
      readonly onTrue: Builder
      readonly onFalse: Builder
      readonly label?: unknown
      readonly isWhen?: boolean
    }
  | {
      readonly _tag: "Catch"
      readonly source: Ast
      readonly onFailure: Builder
      readonly error: Schema.Top | undefined
      readonly label?: unknown
    }
  | {
      readonly _tag: "ForEach"
      readonly mode: "fail" | "collect"
      readonly list: Ast
      readonly build: ItemBuilder
      readonly concurrency: number
    }
  | { readonly _tag: "Undo"; readonly source: Ast; readonly build: Builder }
  | { readonly _tag: "ActionCall"; readonly action: ActionCallee; readonly payload: unknown }
  | {
      readonly _tag: "FlowCall"
      readonly mode: "inline" | "child" | "handoff"
      readonly flow: FlowCallee
      readonly payload: unknown
      readonly label?: string
      /** Completes the payload of a handoff, once its planned parts are real. */
      readonly fillIn?: (payload: unknown) => unknown
    }
)
