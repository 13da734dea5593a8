/** Works out how a run would move to the plan that the loaded code gives it. Nothing is dispatched or written. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import type { Transfer } from "../../../store/commands/adopt.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { findChildRuns, findQuestionWaits, findStartedRuns } from "../../../store/queries/adoption.ts"
import { irreversibleInChildren } from "../../runtime/changedCode/irreversibleInChildren.ts"
import { newCalls } from "../../runtime/changedCode/newCalls.ts"
import { Round } from "../../runtime/round/Round.ts"
import { invalid } from "../../values/refusals.ts"
import { lookAhead } from "../lookAhead/lookAhead.ts"
import { isRace } from "../lookAhead/nodeKinds.ts"
import type { CodeOfRun } from "../openRun.ts"
import { findStaleAnswers, keptAnswers, withAnswers } from "./answers.ts"
import { calleeKey, calleeOf, callsOfTemplate } from "./calls.ts"
import { findDroppedUndos } from "./droppedUndos.ts"
import { compare, signatureOf } from "./difference.ts"
import { LoopMoves } from "./loops.ts"
import { gainsFromRehearsal, isWithdrawn, match, type MatchRequest } from "./match.ts"
import { placeOpenItems, withItems } from "./openItems.ts"
import { pairNodes } from "./pairing.ts"
import { type BegunWork, childIdsOf, readBegunWork } from "./record.ts"
import { review } from "./review.ts"
import { transferOf } from "./transfer.ts"

/** For a recorded step, the node of the current plan that it is, or null to leave it behind. */
export type Choices = Readonly<Record<string, string | null>>

const badChoice = (message: string) => invalid("choice_invalid", message)

const doesNotFit = ({ action }: BegunWork) =>
  badChoice(
    `The node chosen for "${action}" cannot take it: the run must come to it, with the same action and the same input.`
  )

const readChoices = Effect.fnUntraced(function* (
  begun: ReadonlyArray<BegunWork>,
  graph: Graph,
  choices: Choices,
  isLenient: boolean
) {
  const items = new Map(begun.map((item) => [item.ref, item]))
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]))
  const chosen = new Map<BegunWork, GraphNode | null>()
  for (const [ref, nodeId] of Object.entries(choices)) {
    const item = items.get(ref)
    if (!item && isLenient) continue
    if (!item)
      return yield* badChoice(`A choice names ${JSON.stringify(ref.slice(0, 200))}, which the run has not begun.`)
    const node = nodeId === null ? null : nodes.get(nodeId)
    const callee = node && calleeOf(node)
    if (node !== null && (!callee || calleeKey(callee) !== calleeKey(item) || isWithdrawn(item)))
      return yield* doesNotFit(item)
    chosen.set(item, node ?? null)
  }
  const targets = [...chosen.values()].filter((node) => node !== null)
  return new Set(targets).size < targets.length ? yield* badChoice("Two steps are given the same node.") : chosen
})

/** `graph` and `nodes` are of the current plan, and `before` is the recorded one. */
export const matchRequestFor = (
  record: MatchRequest["record"],
  graph: Graph,
  before: StoredPlan,
  nodes: Round["nodes"],
  chosen: MatchRequest["chosen"],
  rehearsed: MatchRequest["rehearsed"]
): MatchRequest => {
  const byPosition = new Map(graph.nodes.map((node) => [nodes.positionOf(node.id), node]))
  const shapes = pairNodes(before, nodes.plan!)
  const paired = new Map(
    record.begun.flatMap((item) => {
      const node = byPosition.get(shapes.get(record.positions.get(item.nodeId ?? "") ?? -1))
      return node ? [[node, item] as const] : []
    })
  )
  return {
    record,
    graph,
    chosen,
    paired,
    rehearsed,
    inOldPlan: new Set([...shapes.values()].map((at) => byPosition.get(at)))
  }
}

const proposeWith = Effect.fnUntraced(function* (
  round: Round,
  code: CodeOfRun,
  choices: Choices,
  isLenient: boolean,
  rehearsed: MatchRequest["rehearsed"]
) {
  const { env, address, history, nodes } = round
  const { flow } = code.registration
  const { client } = env.reader
  const [before, after] = [history.plan!, nodes.plan!]
  const graph = yield* code.graph
  const asRead = new Round(env, address, round.stored, { kind: "rehearsal" })
  const started = yield* Effect.promise(() => findStartedRuns(client, address.lease.runNo, address.ordinal))
  const children = yield* Effect.promise(() => findChildRuns(client, childIdsOf(asRead)))
  const calls = newCalls(before, nodes)
  const acts = yield* Effect.promise(() => irreversibleInChildren(round, calls))
  const record = readBegunWork(round, children, started, acts, asRead.loops)
  const chosen = yield* readChoices(record.begun, graph, choices, isLenient)

  const positionOf = ({ nodeId }: BegunWork) => record.positions.get(nodeId ?? "") ?? -1
  const request = matchRequestFor(record, graph, before, nodes, chosen, rehearsed)
  const matched = yield* match(request)
  for (const [item, node] of chosen) if (node && matched.found.get(node) !== item) return yield* doesNotFit(item)
  const own = review(request, matched, calls)
  const loops = own.flatMap(({ item, from, to }) => (item.loop && from && to ? [[from, to] as const] : []))
  const items = yield* placeOpenItems(own, new LoopMoves(before, after, graph, loops), children)
  const reviewed = own.map((step) => withItems(items, step))

  const kept = reviewed.filter(({ from, to }) => from !== undefined && to !== undefined)
  const pairs = pairNodes(before, after, [
    ...kept.map(({ item, to }) => [positionOf(item), nodes.positionOf(to)!] as const),
    ...items.moves.moves
  ])
  const change = compare(before, after, pairs)

  // Rehearse the adopted record. That shows whether it really fits, and which kept steps a replay does not reach yet.
  const draft = transferOf(round, matched, reviewed, items, pairs, () => true)
  const tryOut = (transfer: Transfer) => lookAhead(round, { kind: "adopt", transfer, plan: after }).rehearse(code)
  const firstTrial = yield* tryOut(draft)
  const stale = yield* findStaleAnswers(firstTrial.round)
  const keeping = { keptAnswers: keptAnswers(round, stale) }
  const trial = stale.length === 0 ? firstTrial : yield* tryOut({ ...draft, ...keeping })
  const steps = withAnswers(round, reviewed, stale)
  const isAhead = (id: string) => trial.round.history.carried.ahead.has(id)
  const transfer = { ...transferOf(round, matched, reviewed, items, pairs, isAhead), ...keeping }

  const carriedJoins = new Set([...matched.verdicts.values()].map(({ join }) => join))
  const isInLoser = (nodeId: string) =>
    record.begun.some((item) => matched.lost.has(item) && `${item.nodeId}.`.startsWith(`${nodeId}.`))
  const races = record.joins.filter((join) => isRace(join) && !carriedJoins.has(join))
  const forgottenJoins = races.map(({ nodeId }) => nodeId).filter((nodeId) => !isInLoser(nodeId))
  const wouldFail = matched.fails && !Context.get(flow.annotations, SuspendOnFailure)
  const droppedUndos = findDroppedUndos([...reviewed, ...items.work], before, after)
  const questions = yield* Effect.promise(() => findQuestionWaits(client, address.lease.runNo, address.ordinal))
  return {
    transfer,
    misfit: trial.misfit,
    matched,
    rehearsed: trial.round.nodes.exits,
    found: {
      /** The races that the run has decided and that have no match in the current plan, so they would run again. */
      forgottenJoins,
      wouldFail,
      droppedUndos,
      /** Equal for runs whose plans differ in the same way, and which leave the same steps behind. */
      difference: signatureOf(
        { flow: flow._tag, forgottenJoins, wouldFail, ...(droppedUndos.length > 0 && { droppedUndos }) },
        change,
        steps
      ),
      added: change.added.map(({ id }) => id),
      removed: change.removed.map(({ id }) => id),
      steps: steps.map(({ isRepeatShown: _shown, ...step }) => ({ ...step, question: questions.get(step.from) })),
      /** The calls of the current plan that have yet to begin, and may. */
      toRun: matched.reachable.flatMap(({ node }) => {
        const begun = matched.found.get(node)
        const calls = node.kind === "ForEach" && !begun?.result ? callsOfTemplate(node) : []
        return [...(begun ? [] : [node]), ...calls].map(({ id }) => id)
      })
    }
  }
})

/** `round` has been rehearsed on the current plan. Run it in the registration's services. */
export const propose = Effect.fnUntraced(function* (
  round: Round,
  code: CodeOfRun,
  choices: Choices,
  isLenient: boolean
) {
  const first = yield* proposeWith(round, code, choices, isLenient, undefined)
  if (!gainsFromRehearsal(first.matched, first.rehearsed)) return first
  return yield* proposeWith(round, code, choices, isLenient, first.rehearsed)
})
