/** What a `forEach` asks of its runtime, so that its cost in memory and at each wake does not follow its list. */
import type * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type { GraphNode } from "../graph/model.ts"
import type { FlowInstance } from "./instance.ts"

/** What a node gives in place of running. */
export type KeptResult = Effect.Effect<unknown, unknown, FlowInstance>

/** The record of one item. */
export interface ItemRecord {
  /** The services under which the item's steps go on this record. */
  readonly enter: <R>(services: Context.Context<R>) => Context.Context<R>
  /** For an item that finished on another plan: the nodes that are settled from its record, and are not walked. */
  readonly keptResultOf?: ((node: GraphNode) => KeptResult | undefined) | undefined
  /**
   * The item is finished, and the runtime may forget it. A replay of a finished item that has suspended gives no exit.
   * Returns false if the run must not go on from this result.
   */
  readonly close: (exit: Exit.Exit<unknown, unknown> | undefined) => boolean
}

/** What a finished item gives its loop, and when that came about. */
export type ItemResult = readonly [index: number, value: unknown, moment: readonly [at: number, rank: number]]

/** The results of finished items that earlier walks have replayed. */
export interface ReplayCache {
  /** Passes each result that it has to `take`, and then runs `replayRest`. */
  readonly around: <E, R>(
    take: (result: ItemResult) => void,
    replayRest: Effect.Effect<void, E, R>
  ) => Effect.Effect<void, E, R>
  readonly add: (result: ItemResult) => void
}

/** The record of one loop. */
export interface LoopRecord {
  /** The items that an earlier walk began and did not finish. */
  readonly begun: ReadonlyArray<number>
  /** More such items, which a preview supposes to go on waiting, and does not walk. */
  readonly leftOut?: ReadonlySet<number> | undefined
  /** Whether finished items are to be replayed before any other goes on. Otherwise they are replayed last. */
  readonly replaysFirst: boolean
  /** Without one, every finished item is replayed. */
  readonly cache?: ReplayCache | undefined
  /** The first item from `index` on that is not finished. */
  readonly nextUnfinished: (index: number) => number
  /** Fetches the records of finished items, in place of those fetched before. Gives false if the walk must stop. */
  readonly fetch: (from: number, until: number) => Effect.Effect<boolean>
  /** Call it once for an item. A finished item must have been fetched. */
  readonly open: (index: number) => ItemRecord
  /** Told which items have failed the loop. */
  readonly noteFailing: (indexes: ReadonlyArray<number>) => void
  /** The unfinished items will never go on, so nothing needs their waits. */
  readonly abandon: () => void
}
