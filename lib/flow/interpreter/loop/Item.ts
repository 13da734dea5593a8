/** One item of a loop: a walk of its own, which can park and be taken up again. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import { itemId } from "../../../plan/itemIds.ts"
import { Contender, CurrentContender } from "../../contest/Contender.ts"
import { isSuspension } from "../../Flow/suspension.ts"
import { FlowInstance } from "../../FlowRuntime/instance.ts"
import type { ItemRecord } from "../../FlowRuntime/loops.ts"
import type { FlowRuntime } from "../../FlowRuntime/port.ts"
import type { GraphNode } from "../../graph/model.ts"
import { FreshInstance, type Instance } from "../../strand.ts"
import type { InterpreterError } from "../errors.ts"
import { always, type Moment } from "../verdict.ts"
import type { Walk } from "../Walk.ts"

export type Inside = FlowRuntime | FlowInstance
export type Ended = Exit.Exit<unknown, unknown>

/** What drives the walk of an item. */
interface ItemDriver {
  readonly walk: Walk
  /** Gives the item's exit. If it suspends, it may be called again. */
  readonly run: () => Effect.Effect<unknown, unknown, FlowInstance>
  /** Marks all that has not settled as skipped. */
  readonly abandon: () => void
}

/** What a loop needs from the walk that it is in. */
export interface LoopHost {
  readonly node: GraphNode
  readonly services: Context.Context<Inside>
  /** Run it in the item's services. `onCaughtUp` is called whenever all that is on record has been replayed. */
  readonly driverFor: (item: Item, onCaughtUp: () => void) => Effect.Effect<ItemDriver, never, Inside>
}

export class Item {
  readonly instance: Instance
  readonly services: Context.Context<Inside>
  /** It counts the item's irreversible steps in flight, and lets the loop hold back more of them. */
  readonly contender: Contender
  #driver: ItemDriver | undefined

  constructor(
    readonly host: LoopHost,
    readonly index: number,
    readonly record: ItemRecord,
    onChange: (contender: Contender) => void
  ) {
    const { node, services } = host
    const outer = Context.get(services, FlowInstance)
    // It has its own counts of keys, so these leave memory with it.
    this.instance = new FreshInstance(outer, () => outer.scope)
    this.contender = new Contender(itemId(node.id, index), Context.get(services, CurrentContender), onChange)
    this.services = record.enter(
      Context.add(Context.add(services, FlowInstance, this.instance), CurrentContender, this.contender)
    )
  }

  /** When its result came about. */
  get moment(): Moment {
    const walk = this.#driver?.walk
    return walk?.settledOf(walk.root)?.moment ?? always
  }

  get refusal(): InterpreterError | undefined {
    return this.#driver?.walk.refusal
  }

  /** Takes the item as far as it will go, on a fiber of its own. */
  fork(onCaughtUp: () => void) {
    Object.assign(this.instance, { suspended: false, awaiting: undefined, waiting: undefined })
    const driver = this.#driver ? Effect.succeed(this.#driver) : this.host.driverFor(this, onCaughtUp)
    return Effect.runForkWith(this.services)(Effect.flatMap(driver, (made) => (this.#driver = made).run()))
  }

  /** The exit of its fiber, unless that only says that it has parked. */
  resultIn(exit: Ended): Ended | undefined {
    return isSuspension(this.instance, exit) ? undefined : exit
  }

  abandon(): void {
    this.#driver?.abandon()
  }
}
