/** Looks up what a round has on record for the nodes of the loaded code's plan, whose addresses may have moved. */
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { joinDigest, type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import { nodeIds } from "../../../store/history.ts"
import { locate } from "../../../store/loops/planned.ts"
import { parseSuccess } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { append } from "../../values/maps.ts"
import { calleeAt, Callers } from "../round/inheritedKeys.ts"
import { firstOf } from "../round/Round.ts"
import { planOf } from "../round/storedPlan.ts"
import type { RoundWork } from "./owedUndos.ts"

const keyOf = (...parts: ReadonlyArray<unknown>) => JSON.stringify(parts)

/** `indexes` are those of the items around a node, outermost first. */
export class RecordIndex {
  /** For a call of the recorded plan, the id of its node in the loaded one, where that is beyond doubt. */
  readonly #moved = new Map<string, string>()
  readonly #calls = new Map<string, string>()
  readonly #byInput = new Map<string, Array<string>>()
  readonly #loops = new Map<string, Array<string>>()
  readonly #verdicts: ReadonlyMap<string, string | null>
  readonly #hasSameIds: boolean

  constructor(
    readonly work: RoundWork,
    waits: ReadonlyArray<WaitState>,
    graph: Graph
  ) {
    const { plan, calls, loops } = work
    const ids = nodeIds(plan)
    const [before, after] = [Callers.of(plan), Callers.of(planOf(graph))]
    for (const [at, node] of ids.entries()) {
      const callee = calleeAt(plan.nodes[at]!)
      const found = callee && after.find({ ...callee, node, among: before.among(callee) })
      if (found !== undefined) this.#moved.set(node, found)
    }
    for (const [id, { step, action }] of calls) {
      const { plannedId, indexes } = locate(plan, id)
      if (this.#moved.has(plannedId)) this.#calls.set(keyOf(this.#moved.get(plannedId), indexes), id)
      if (!step) continue
      const { inputDigest } = firstOf(step)
      append(this.#byInput, keyOf(action, inputDigest, indexes), id)
      append(this.#byInput, keyOf(action, inputDigest, undefined), id)
    }
    for (const [id, { digest }] of loops) append(this.#loops, keyOf(digest, locate(plan, id).indexes), id)
    this.#verdicts = new Map(waits.map(({ name, exit }) => [name, exit]))
    this.#hasSameIds = ids.length === graph.nodes.length && graph.nodes.every(({ id }, at) => id === ids[at])
  }

  /** The id in the loaded plan of the node that made the call at this address, or of that node's template. */
  plannedNow(address: string): string {
    const { plannedId } = locate(this.work.plan, address)
    return this.#moved.get(plannedId) ?? plannedId
  }

  /** The address of the recorded call that is surely this node's, whatever its input is now. */
  callAt(node: GraphNode, indexes: ReadonlyArray<number>): string | undefined {
    return node.children.length > 0 ? undefined : this.#calls.get(keyOf((node.original ?? node).id, indexes))
  }

  /** The addresses of the steps that were given this input: in one item, or anywhere. */
  stepsWith(action: string, inputDigest: string, indexes?: ReadonlyArray<number>): ReadonlyArray<string> {
    return this.#byInput.get(keyOf(action, inputDigest, indexes)) ?? []
  }

  loopsOver(listDigest: string, indexes: ReadonlyArray<number>): ReadonlyArray<string> {
    return this.#loops.get(keyOf(listDigest, indexes)) ?? []
  }

  /** Whether a loop that has begun is at or beneath this node, going by their addresses. */
  mayHoldLoop({ id }: GraphNode): boolean {
    return [...this.work.loops.keys()].some((loop) => `${loop}.`.startsWith(`${id}.`))
  }

  wasEntered({ id }: GraphNode): boolean {
    return this.#hasSameIds && (this.work.stateOf(id) ?? "skipped") !== "skipped"
  }

  verdictOf(join: GraphNode): Verdict | undefined {
    const exit = this.#verdicts.get(verdictName(join.id))
    const verdict = exit ? parseSuccess<Verdict>(exit) : undefined
    return verdict?.join === joinDigest(join) ? verdict : undefined
  }
}
