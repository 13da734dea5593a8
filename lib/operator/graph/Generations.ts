/** The plans that a round has followed. An entry names its node by a position in the plan recorded last before it. */
import type { StoredPlan } from "../../store/entries.ts"
import type { Moves } from "../../store/loops/model.ts"
import { addressAt, type Mover, moverOf } from "../../store/loops/moves.ts"
import { locate } from "../../store/loops/planned.ts"
import { readLoopEntry } from "../values/stored.ts"

export interface KnownPlan extends StoredPlan {
  readonly digest: string
  readonly ids: ReadonlyArray<string>
}

/** A loop that has begun, with its addresses in the latest plan. */
export type BegunLoop = NonNullable<ReturnType<typeof readLoopEntry>> & {
  readonly no: number
  /** Its address without the `indexes` of the items around it. */
  readonly plannedId: string
  readonly indexes: ReadonlyArray<number>
}

export interface InItem {
  readonly loop: BegunLoop
  readonly index: number
}

export class Generations {
  /** One has `move` if an adoption or a retry carried loops to it. */
  readonly all: Array<{ readonly seq: number; readonly plan: KnownPlan; readonly move: Mover | undefined }> = []

  add(seq: number, plan: KnownPlan, moves: Moves | undefined) {
    const before = this.all.at(-1)?.plan
    const fitting = moves?.filter(([, to]) => to in plan.nodes)
    this.all.push({ seq, plan, move: before && fitting && moverOf(before, plan, fitting) })
    return this.all.at(-1)!
  }

  #planAt(seq: number): KnownPlan | undefined {
    return this.all.findLast((generation) => generation.seq < seq)?.plan
  }

  /** Where an address in a loop has gone since the entry `seq`. It has none if its node was left behind. */
  moved(seq: number, address: string | undefined): string | undefined {
    return this.all.reduce((id, later) => (later.seq > seq && later.move ? later.move(id) : id), address)
  }

  /** The address of the node that a position meant in the entry `seq`. */
  addressOf(seq: number, position = -1, item?: InItem): string | undefined {
    const plan = this.#planAt(seq)
    if (item === undefined || plan?.ids[position] === undefined) return plan?.ids[position]
    return this.moved(seq, addressAt(plan, position, [...item.loop.indexes, item.index]))
  }

  /** The loop that an entry begins, unless it was left behind. */
  loopOf(no: number, entry: ReturnType<typeof readLoopEntry>): BegunLoop | undefined {
    const plan = this.#planAt(no)
    if (entry === undefined || plan === undefined) return undefined
    const [id, plannedId] = [this.moved(no, entry.id), this.moved(no, plan.ids[entry.node])]
    if (id === undefined || plannedId === undefined) return undefined
    return { ...entry, no, id, plannedId, indexes: locate(plan, entry.id).indexes }
  }
}
