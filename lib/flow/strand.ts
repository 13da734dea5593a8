/** Lets one part of an execution suspend by itself, while the rest runs on. */
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import type { ActionState, FlowInstance } from "./FlowRuntime/instance.ts"

export type Instance = FlowInstance["Service"]

const makeActionState = (): ActionState => {
  const ordinals = new Map<string, number>()
  return {
    count: 0,
    latch: Latch.makeUnsafe(true),
    nextOrdinal: (scope) => {
      const ordinal = ordinals.get(scope) ?? 0
      ordinals.set(scope, ordinal + 1)
      return ordinal
    },
    snapshots: new Map(),
    keylessInFlight: new Set()
  }
}

type Identity = Pick<Instance, "executionId" | "lineageId" | "flow" | "lineageDeadline" | "capabilityCeilings">

/** An instance that has not suspended. Its scope is asked for on use, so a runtime can tell who uses it. */
export class FreshInstance implements Instance {
  readonly executionId: string
  readonly lineageId: string
  readonly flow: Instance["flow"]
  readonly lineageDeadline: Instance["lineageDeadline"]
  readonly capabilityCeilings: Instance["capabilityCeilings"]
  suspended = false
  interrupted = false
  waiting: Instance["waiting"] = undefined
  handoff: Instance["handoff"] = undefined
  cause: Instance["cause"] = undefined
  awaiting: Instance["awaiting"] = undefined
  fiber: Instance["fiber"] = undefined
  readonly #scope: () => Scope.Closeable
  #actionState: ActionState | undefined

  constructor(identity: Identity, scope: () => Scope.Closeable, actionState?: ActionState) {
    this.executionId = identity.executionId
    this.lineageId = identity.lineageId
    this.flow = identity.flow
    this.lineageDeadline = identity.lineageDeadline
    this.capabilityCeilings = identity.capabilityCeilings
    this.#actionState = actionState
    this.#scope = scope
  }

  /** Most steps dispatch nothing, and never ask for it. */
  get actionState(): ActionState {
    return (this.#actionState ??= makeActionState())
  }

  get scope(): Scope.Closeable {
    return this.#scope()
  }
}

/** Each call of the result gives an instance to enter the strand with. Every entry gets the first one's ordinals. */
export const makeStrand = (parent: Instance): (() => Instance) => {
  const pinned = new Map<string, Array<number>>()
  return () => {
    const slot = { values: pinned, cursors: new Map<string, number>() }
    const { nextOrdinal, snapshots, keylessInFlight } = parent.actionState
    return new FreshInstance(parent, () => parent.scope, {
      count: 0,
      latch: Latch.makeUnsafe(true),
      nextOrdinal: (scope) => pinOrdinal(slot, scope, nextOrdinal),
      snapshots,
      keylessInFlight
    })
  }
}

/** The ordinal pinned at the scope's cursor, drawn from `next` the first time. */
export const pinOrdinal = (
  slot: { readonly values: Map<string, Array<number>>; readonly cursors: Map<string, number> },
  scope: string,
  next: (scope: string) => number
): number => {
  const position = slot.cursors.get(scope) ?? 0
  slot.cursors.set(scope, position + 1)
  const values = slot.values.get(scope) ?? []
  slot.values.set(scope, values)
  return (values[position] ??= next(scope))
}

export const noteAwaiting = (instance: Instance, deferredNames: Iterable<string>): void => {
  for (const name of deferredNames) (instance.awaiting ??= new Set()).add(name)
}

/** Makes what a suspended strand waits for part of what its parent waits for. */
export const adoptWaits = (parent: Instance, strand: Instance): void => {
  noteAwaiting(parent, strand.awaiting ?? [])
  // A run parks under one annotation, and a person's question is the one worth showing.
  if (strand.waiting && parent.waiting?.reason !== "approval") parent.waiting = strand.waiting
  parent.cause ??= strand.cause
}
