/**
 * Replays an item that had finished before an adoption or a retry. The template may have changed since, and the item
 * must do nothing more. So each call gives the result on record at its node, whatever its input would be now, and
 * what the template has gained is passed over.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { reportDispatch } from "../../../flow/Action/StepIdentity.ts"
import type { AnyDeclared } from "../../../flow/Action/declared.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { suspend } from "../../../flow/Flow/suspension.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import type { KeptResult } from "../../../flow/FlowRuntime/loops.ts"
import { subtreeOf } from "../../../flow/graph/gates.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { calleeOf } from "../../../flow/interpreter/pages.ts"
import { always, type Moment } from "../../../flow/interpreter/verdict.ts"
import { lastAttempt } from "../../../store/history.ts"
import { readExit } from "../../values/exits.ts"
import { planChanged, type QuarantineReason, type Round } from "../round/Round.ts"

interface Recorded {
  /** The key of the step, or the name of the child's wait. */
  readonly name: string
  /** There is none if it was cut off, as by a lost race. */
  readonly exit: string | undefined
  readonly happened: Moment
}

const asStored = { successSchema: Schema.Json, errorSchema: Schema.Json }

const staysOpen = Effect.flatMap(FlowInstance, suspend)

const schemasOf = ({ ast }: GraphNode) => {
  if (ast._tag === "ActionCall") return ast.action as AnyDeclared
  return ast._tag === "FlowCall" && ast.mode === "child" ? (ast.flow as Flow.Any) : undefined
}

/** Whether the node does more than work out a value. */
const acts = (node: GraphNode) => schemasOf(node) !== undefined || node.kind === "Fail" || node.kind === "ForEach"

const isSequence = ({ kind }: GraphNode) => kind === "Steps" || kind === "AndThen"

export class KeptResults {
  readonly #passedOver = new Set<GraphNode>()
  #hasRecordedFailure = false

  constructor(readonly item: Round) {}

  /** Gives nothing for a node that is to be walked as usual. */
  readonly of = (node: GraphNode): KeptResult | undefined => {
    const recorded = schemasOf(node) && this.#recordedAt(node)
    if (recorded) return this.#replay(node, recorded)
    if (schemasOf(node) && this.item.history.nodes.get(node.id) === "skipped") return staysOpen
    if (!this.#isNew(node)) return undefined
    return node.parent!.kind === "Race" ? staysOpen : this.#passOver(node)
  }

  /** Says so if the item has crashed for want of a result that it never had. */
  objectionTo(exit: Exit.Exit<unknown, unknown> | undefined): QuarantineReason | undefined {
    const [missing] = this.#passedOver
    if (!missing || !exit || this.#hasRecordedFailure || Exit.isSuccess(exit) || !Cause.hasDies(exit.cause)) return
    const name = calleeOf(missing) ?? missing.id
    return planChanged(
      `Item ${this.item.item!.index} had finished before "${name}" was added to its loop, so it has no result for ` +
        "that, and the item's own result now needs one. Let the item's result do without it while this run lasts."
    )
  }

  #recordedAt({ id }: GraphNode): Recorded | undefined {
    const { stepAt, childAt, waits, childExits } = this.item
    const step = stepAt.get(id)
    if (step) {
      const last = lastAttempt(step)
      const outcome = last.state === "outcome" && last.data.retryAt === undefined ? last : undefined
      const happened = outcome?.data.happened ?? [last.at, last.seq]
      return { name: step.key, exit: outcome?.exit, happened }
    }
    const wait = waits.get(childAt.get(id) ?? "")
    if (!wait) return undefined
    const happened = [wait.settledAt!, wait.settledRank!] as const
    return { name: wait.name, exit: childExits.get(wait.childNo!), happened }
  }

  #isNew(top: GraphNode): boolean {
    const { history, loops } = this.item
    const isKnown = (node: GraphNode) => history.nodes.has(node.id) || loops.has(node.id) || this.#recordedAt(node)
    if (isKnown(top)) return false
    const acting = [...subtreeOf(top, { childrenOf: ({ children }) => children })].filter(acts)
    return acting.length > 0 && !acting.some(isKnown)
  }

  #replay(node: GraphNode, { name, exit: text, happened }: Recorded): KeptResult {
    return Effect.gen({ self: this }, function* () {
      const { item } = this
      item.reached.set(name, undefined)
      if (text === undefined) return yield* staysOpen
      let fits = true
      const read = yield* readExit(text, schemasOf(node)!, (error) => {
        fits = false
        return Effect.die(error)
      })
      // The item is over, so a result that the code's schema no longer takes stands as it was stored.
      const exit = fits ? read : yield* readExit(text, asStored)
      this.#hasRecordedFailure ||= Exit.isFailure(exit)
      yield* reportDispatch({ outcome: "executed", happened })
      return yield* exit
    })
  }

  #passOver(node: GraphNode): KeptResult {
    return Effect.suspend(() => {
      this.#passedOver.add(node)
      return Effect.as(reportDispatch({ outcome: "executed", happened: always }), this.#valueBefore(node))
    })
  }

  /** What is added at the end of a chain gives what the chain gave without it. Anything else gives nothing. */
  #valueBefore(node: GraphNode): unknown {
    for (let at = node; isSequence(at.parent!) && at.parent!.children.at(-1) === at; at = at.parent!) {
      const before = at.parent!.children.findLast((other) => other !== at && !this.#passedOver.has(other))
      if (before) return this.item.nodes.results.get(before.index)
    }
    return undefined
  }
}
