/** How far each `Node.steps()` of a walk has come. */
import * as Exit from "effect/Exit"
import { isOutcome } from "../Flow/outcome.ts"
import type { GraphNode } from "../graph/model.ts"
import { always, compareMoments, type Moment, type Settled } from "./verdict.ts"

interface Walker {
  readonly isOpen: (node: GraphNode) => boolean
  readonly start: (step: GraphNode) => void
}

interface Progress {
  /** The position of the child that was started last. */
  at: number
  /** When the latest of its steps so far ended. */
  since: Moment
  /** The position of the last child that a rehearsal must come to. */
  goal?: number
}

export class Chains {
  readonly #open = new Map<GraphNode, Progress>()

  constructor(readonly walker: Walker) {}

  begin(chain: GraphNode, since: Moment): void {
    this.#open.set(chain, { at: 0, since })
    this.walker.start(chain.children[0]!)
  }

  /** An undo's recall may begin a step by hand, in a chain that has ended before it. */
  sinceIn(chain: GraphNode): Moment {
    return this.#open.get(chain)?.since ?? always
  }

  /** Starts what follows a child that has settled. Gives `false` if that child ends its chain instead. */
  goesOn({ node, exit, moment }: Settled): boolean {
    const chain = node.parent!
    if (node.role !== "step" || Exit.isFailure(exit) || isOutcome(exit.value)) return false
    const progress = this.#open.get(chain)!
    if (compareMoments(moment, progress.since) > 0) progress.since = moment
    if (node === chain.children[progress.at]) this.walker.start(chain.children[++progress.at]!)
    return true
  }

  /**
   * Call it when nothing else can move. Each chain that has yet to come to a child which it must reach leaves its
   * current step unfinished, and starts the next. Gives whether any did.
   */
  passStuckSteps(mustReach: (node: GraphNode) => boolean): boolean {
    const stuck = new Set<GraphNode>()
    for (const [chain, progress] of this.#open) {
      if (!this.walker.isOpen(chain)) this.#open.delete(chain)
      else if (progress.at < (progress.goal ??= chain.children.findLastIndex(mustReach))) stuck.add(chain)
    }
    // An inner chain goes first, since the outer one may need its result.
    for (const chain of stuck) for (let outer = chain.parent; outer; outer = outer.parent) stuck.delete(outer)
    for (const chain of stuck) this.walker.start(chain.children[++this.#open.get(chain)!.at]!)
    return stuck.size > 0
  }
}
