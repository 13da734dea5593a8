/** Reads the round that is to be retried, and finds its steps in the plan of the loaded code. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../../store/entries.ts"
import { isInUndo, lastAttempt, type RecordedPlan, type Step } from "../../../store/history.ts"
import { locate, outermostLoopAt } from "../../../store/loops/planned.ts"
import type { Spared } from "../../../store/loops/related.ts"
import { findChildRuns } from "../../../store/queries/adoption.ts"
import { mostEntries, readRelatedRuns } from "../../../store/queries/retry.ts"
import type { RunRow } from "../../../store/queries/runs.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { isDamaged } from "../../runtime/round/checkRecord.ts"
import { type Callee, calleeAt, Callers } from "../../runtime/round/inheritedKeys.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { invalid, Refusal } from "../../values/refusals.ts"
import { match, type MatchRequest } from "../adopt/match.ts"
import { matchRequestFor } from "../adopt/propose.ts"
import {
  type BegunWork,
  childIdsOf,
  type DecidedJoin,
  lostRaceAmong,
  mayBeIrreversible,
  readBegunWork
} from "../adopt/record.ts"
import { review } from "../adopt/review.ts"
import { lookAhead } from "../lookAhead/lookAhead.ts"
import { openRun } from "../openRun.ts"

export const conflict = (code: string, message: string): Refusal => new Refusal({ kind: "conflict", code, message })

/** Its last attempt has an outcome, and none of its outcomes is damaged. */
export const isSound = (step: Step): boolean => lastAttempt(step).state === "outcome" && !step.attempts.some(isDamaged)

/** A node that failed with nothing beneath it having failed, as a `map` that throws does. */
const failedItself = ({ nodes, ids }: RecordedPlan, at: number, states: Round["history"]["nodes"]) =>
  states.get(ids[at]!) === "failed" &&
  !nodes.some(({ parent }, child) => parent === at && states.get(ids[child]!) === "failed")

/** For a node in a loop, this gives the outermost loop around it. */
const findChosen = ({ history, address }: Round, nodeId: string) => {
  const { plan } = history
  const at = (plan && locate(plan, nodeId).position) ?? -1
  if (!plan || at === -1) {
    const message = `Round ${address.ordinal} of the run has no node ${JSON.stringify(nodeId.slice(0, 200))}.`
    return Effect.fail(new Refusal({ kind: "not_found", code: "node_not_found", message }))
  }
  if (isInUndo(plan, at)) return Effect.fail(invalid("not_a_step", "A retry cannot begin inside an undo."))
  const loop = outermostLoopAt(plan, at)
  if (loop !== undefined) return Effect.succeed(loop)
  if (calleeAt(plan.nodes[at]!) || failedItself(plan, at, history.nodes)) return Effect.succeed(at)
  const message = "A retry begins at a step, at a child flow, or at the node where the run failed. This is none."
  return Effect.fail(invalid("not_a_step", message))
}

/**
 * A child whose run has been deleted counts as begun, with no result. A step with a damaged outcome has none either.
 */
export const recordOf = Effect.fnUntraced(function* (round: Round) {
  const children = yield* Effect.promise(() => findChildRuns(round.env.reader.client, childIdsOf(round)))
  for (const id of childIdsOf(round)) {
    const wait = round.waits.get(`Child/${id}`)!
    if (wait.childNo !== null && !children.has(id)) {
      children.set(id, { no: wait.childNo, flow: detailOf(wait).subject ?? "", payload: "null" })
    }
  }
  const record = readBegunWork(round, children)
  const begun = record.begun
    .filter(({ nodeId }) => nodeId !== undefined)
    .map((item): BegunWork => (item.step && item.result && !isSound(item.step) ? { ...item, result: "damaged" } : item))
  return { ...record, begun }
})

export const readEnded = Effect.fnUntraced(function* (env: Environment, run: RunRow, ordinal: number, nodeId: string) {
  const { round, flow, code } = yield* Effect.mapError(openRun(env, { ...run, round: ordinal }), ({ message }) =>
    conflict("record_damaged", message)
  )
  const chosen = yield* findChosen(round, nodeId)
  if (!code?.registration.build) {
    return yield* conflict("flow_missing", `The loaded code has no plan for the flow "${flow}".`)
  }
  // A rehearsal of the round's first entry alone gives the loaded code's plan, whatever the run went on to do.
  const { round: blank, broken } = yield* lookAhead(round, { kind: "startOver" }).rehearse(code)
  if (broken) return yield* conflict("code_broken", `The loaded code cannot run this flow. ${broken.message}`)
  const { nodes } = blank
  const [before, after] = [round.history.plan!, nodes.plan!]
  return {
    run,
    round,
    record: yield* recordOf(round),
    /** Its position in `before`. */
    chosen,
    /** The address that was chosen, which may be in a loop. */
    point: nodeId,
    /** The keys of the steps in the open items of its loops. */
    inOpenItems: new Set([...round.withItems()].slice(1).flatMap(({ history }) => [...history.steps.keys()])),
    rehearsed: undefined as MatchRequest["rehearsed"],
    code,
    graph: yield* code.graph,
    nodes,
    before,
    after,
    callers: { before: Callers.of(before), after: Callers.of(after) }
  }
})

export type EndedRound = Effect.Success<ReturnType<typeof readEnded>>

/** The item as it would be had these races never been decided. */
const undecided = (item: BegunWork, races: ReadonlySet<DecidedJoin>): BegunWork => {
  const joins = [...item.joins].filter(([join]) => !races.has(join))
  return { ...item, joins: new Map(joins), lostIn: item.lostIn && lostRaceAmong(joins) }
}

/** Matches as an adoption does. The `reopened` races count as undecided, so their losers are matched by input too. */
export const matchSource = Effect.fnUntraced(function* (ended: EndedRound, reopened: ReadonlySet<DecidedJoin>) {
  const { graph, before, nodes, callers } = ended
  const record = { ...ended.record, begun: ended.record.begun.map((item) => undecided(item, reopened)) }
  const joins = record.joins.filter((join) => !reopened.has(join))
  const request = matchRequestFor({ ...record, joins }, graph, before, nodes, new Map(), ended.rehearsed)
  const matched = yield* Effect.setContext(match(request), ended.code.services)

  const sameNode = (node: string, callee: Callee) =>
    callers.after.find({ ...callee, node, among: callers.before.among(callee) })
  const likeliest = new Map([...request.paired].map(([node, item]) => [item, node.id]))
  // An input that is not known yet is checked only when the run comes to it. If it then differs, the step's real node
  // may have run already. So an irreversible step is kept unchecked only at a node that is certainly its own. A
  // question never is, since nothing checks its wording.
  const mayGoUnchecked = (item: BegunWork, to: string) =>
    item.step?.kind !== "question" &&
    to === (mayBeIrreversible(item) ? sameNode(item.nodeId!, item) : likeliest.get(item))

  /** For each item, the node that makes the very same call, and so can take its result. */
  const targets = new Map<BegunWork, string>()
  /** The questions that still have a node, but whose wording there is not known yet. */
  const uncheckedQuestions = new Set<BegunWork>()
  for (const { item, fate, to } of review(request, matched)) {
    if (fate === "unchecked" && item.step?.kind === "question") uncheckedQuestions.add(item)
    if (to !== undefined && (fate === "kept" || (fate === "unchecked" && mayGoUnchecked(item, to))))
      targets.set(item, to)
  }
  const taken = new Set(targets.values())
  const ifFree = (node: string | undefined) => (node === undefined || taken.has(node) ? undefined : node)
  /** The node that has the place of a recorded one, whatever its input is now. */
  const successorOf = (node: string, callee: Callee) => ifFree(sameNode(node, callee))
  /** Where an item runs again, if that is certain. */
  const placeOf = (item: BegunWork) => targets.get(item) ?? successorOf(item.nodeId!, item)
  return {
    ...ended,
    record,
    matched,
    targets,
    uncheckedQuestions,
    successorOf,
    positionOf: (id: string) => nodes.positionOf(id)!,
    placeOf,
    /** The same, or else a guess. That will do for the preview, but not for handing on a key. */
    likelyPlaceOf: (item: BegunWork) => placeOf(item) ?? ifFree(likeliest.get(item))
  }
})

export type Source = Effect.Success<ReturnType<typeof matchSource>>

export const mostRuns = 5_000

export const tooLarge = (most: number, what: string): Refusal => {
  const message = `A retry can take in at most ${most.toLocaleString("en")} ${what}.`
  return new Refusal({ kind: "too_large", code: "retry_too_large", message })
}

/** The run from one round on, and its descendants. `kept` children and `spared` items are not read, since nothing in them runs again. */
export const readFamily = Effect.fnUntraced(function* (
  env: Environment,
  runNo: number,
  firstRound: number,
  kept: ReadonlySet<number | undefined>,
  spared: Spared
) {
  const reach = { firstRound, without: kept, spared, mostRuns: mostRuns + 1 }
  const family = yield* Effect.promise(() => readRelatedRuns(env.reader.client, [runNo], reach))
  if (family === "runs") return yield* tooLarge(mostRuns, "child runs")
  if (family === "entries") return yield* tooLarge(mostEntries, "journal entries, with those of its children")
  const ending = [...family.values()].find(
    ({ run }) => (run.cancelRequestedAt ?? run.undoAfter) !== null && !hasEnded(run.status)
  )
  if (!ending) return family
  return yield* conflict(
    "not_settled",
    `The child run ${JSON.stringify(ending.run.id)} is still being cancelled, or undoing its work. Try again when it has ended.`
  )
})
