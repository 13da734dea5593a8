/**
 * Gets back the results of a round that is over, so that its undos can read them. It walks the loaded code's plan and
 * gives each call its recorded result. Unlike a replay it goes everywhere that the round has been, such as into the
 * loser of a race, and it gets past steps that a deploy has added since.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { calleeOf } from "../../../flow/graph/calls.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import type { Refuse } from "../../../flow/interpreter/errors.ts"
import { always, decidersOf, joinDigest, type Verdict, verdictName } from "../../../flow/interpreter/verdict.ts"
import { type Driver, Walk } from "../../../flow/interpreter/Walk.ts"
import { nodeIds } from "../../../store/history.ts"
import { parseSuccess } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { readExit } from "../../values/exits.ts"
import { append } from "../../values/maps.ts"
import { calleeAt, Callers } from "../round/inheritedKeys.ts"
import { inputDigestOf } from "../round/inputDigest.ts"
import { firstOf } from "../round/Round.ts"
import { planOf } from "../round/storedPlan.ts"
import type { RoundWork } from "./owedUndos.ts"

export interface Recalled {
  readonly walk: Walk
  /** For the id that a call has in the record, its node in the loaded code's plan. */
  readonly placed: ReadonlyMap<string, GraphNode>
}

/** Finds the recorded calls whose node in the loaded code's plan is beyond doubt, whatever their input is now. */
const placeByShape = ({ plan, calls }: RoundWork, graph: Graph) => {
  const [before, after] = [Callers.of(plan), Callers.of(planOf(graph))]
  const byId = new Map(graph.nodes.map((node) => [node.id, node]))
  const placed = new Map<string, GraphNode>()
  for (const [at, id] of nodeIds(plan).entries()) {
    const callee = calls.has(id) ? calleeAt(plan.nodes[at]!) : undefined
    const found = callee && after.find({ ...callee, node: id, among: before.among(callee) })
    if (found !== undefined) placed.set(id, byId.get(found)!)
  }
  return placed
}

const lineOf = (node: GraphNode) => {
  const line: Array<GraphNode> = []
  for (let at: GraphNode | undefined = node; at; at = at.parent) line.push(at)
  return line
}

/** Run it in the flow's services. */
export const recall = Effect.fnUntraced(function* (
  work: RoundWork,
  waits: ReadonlyArray<WaitState>,
  graph: Graph,
  refuse: Refuse
): Effect.fn.Return<Recalled> {
  const { calls, plan, stateOf } = work
  const placed = placeByShape(work, graph)
  const recordedAt = new Map([...placed].map(([id, node]) => [node, id]))
  const byInput = new Map<string, Array<string>>()
  for (const [id, { step, action }] of calls) if (step) append(byInput, `${firstOf(step).inputDigest}/${action}`, id)

  /** A call that the shapes do not place is known by its input. Calls of a sealed action with a key share one step. */
  const findByInput = Effect.fnUntraced(function* (node: GraphNode, input: unknown) {
    if (node.ast._tag !== "ActionCall") return undefined
    const digest = yield* Effect.exit(inputDigestOf(node, input))
    const same = (Exit.isSuccess(digest) && byInput.get(`${digest.value}/${node.ast.action.name}`)) || []
    const free = same.filter((id) => !placed.has(id))
    const id = free.includes(node.id) ? node.id : free[0]
    if (id !== undefined) placed.set(id, node)
    const isShared = node.ast.action.tier === "sealed" && node.ast.action.idempotencyKey !== undefined
    return id ?? (isShared ? same[0] : undefined)
  })

  const settleAsRecorded = Effect.fnUntraced(function* (node: GraphNode, id: string | undefined) {
    const { exit, moment } = calls.get(id ?? "") ?? { moment: always }
    if (exit === undefined) return
    let fits = true
    const read = yield* readExit(exit, calleeOf(node.ast)!, (error) => {
      fits = false
      return Effect.die(error)
    })
    if (fits) walk.settle(node, read, moment)
  })

  const hasSameIds = nodeIds(plan).join("\n") === graph.nodes.map(({ id }) => id).join("\n")
  const entered = new Set([...placed.values()].flatMap(lineOf))
  const verdicts = new Map(waits.flatMap(({ name, exit }) => (exit ? [[name, exit] as const] : [])))
  const begun = new Set<GraphNode>()
  const dispatched: Array<readonly [GraphNode, unknown]> = []
  const driver: Driver = {
    skipsNothing: true,
    began: (node) => void begun.add(node),
    settled: () => undefined,
    skipped: () => undefined,
    wasEntered: (node) => entered.has(node) || (hasSameIds && (stateOf(node.id) ?? "skipped") !== "skipped"),
    dispatch: (node, input) => void dispatched.push([node, input]),
    decidersOf,
    consult: (node, _proposal, then) => {
      const exit = verdicts.get(verdictName(node.id))
      const verdict = exit === undefined ? undefined : parseSuccess<Verdict>(exit)
      then(verdict?.join === joinDigest(node) ? verdict : undefined)
    }
  }
  const walk = new Walk(graph, driver, refuse)

  const untilStill = Effect.gen(function* () {
    do {
      for (const [node, input] of dispatched.splice(0)) {
        // Nothing reads a handoff, but an undo may be around one.
        if (node.ast._tag === "FlowCall" && node.ast.mode === "handoff") walk.settle(node, Exit.void, always)
        else yield* settleAsRecorded(node, recordedAt.get(node) ?? (yield* findByInput(node, input)))
      }
      walk.advance()
    } while (!walk.refusal && (dispatched.length > 0 || walk.joins.decideDue()))
  })

  yield* untilStill
  // The walk has stopped at each step that is not on record. What is on record behind such a step is begun by hand.
  for (const [node, id] of recordedAt) {
    for (const around of walk.isOpen(node) ? lineOf(node).toReversed() : []) {
      if (!begun.has(around) && walk.isOpen(around)) walk.start(around)
      yield* untilStill
    }
    if (walk.isOpen(node)) yield* Effect.andThen(settleAsRecorded(node, id), untilStill)
  }
  return { walk, placed }
})
