/** The round that is to be retried, and where the loaded code's plan has each thing that it had begun. */
import * as Effect from "effect/Effect"
import { sha256 } from "../../../plan/digest.ts"
import { lastAttempt, type RecordedPlan, type Step } from "../../../store/history.ts"
import { findChildRuns } from "../../../store/queries/adoption.ts"
import type { RunRow } from "../../../store/queries/runs.ts"
import { match } from "../adopt/match.ts"
import { taskFor } from "../adopt/propose.ts"
import { type Begun, childIdsOf, type DecidedJoin, isWeighty, readRecord } from "../adopt/record.ts"
import { review } from "../adopt/review.ts"
import { openRun } from "../openRun.ts"
import { Refusal } from "../../values/Refusal.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { type Callee, Callers } from "../../runtime/round/inheritedKeys.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"

export const conflict = (code: string, message: string): Refusal => new Refusal({ kind: "conflict", code, message })

/** Its last attempt has an outcome, and none of its outcomes is damaged. */
export const isSound = (step: Step): boolean =>
  lastAttempt(step).state === "outcome" &&
  step.attempts.every((made) => made.state !== "outcome" || sha256(made.exit ?? "") === made.data.digest)

/** A node that failed with nothing beneath it having failed, as a `map` that throws does. */
const failedItself = ({ nodes, ids }: RecordedPlan, at: number, states: Round["history"]["nodes"]) =>
  states.get(ids[at]!) === "failed" &&
  !nodes.some(({ parent }, child) => parent === at && states.get(ids[child]!) === "failed")

const findChosen = ({ history, address }: Round, nodeId: string) => {
  const { plan } = history
  const at = plan?.ids.indexOf(nodeId) ?? -1
  if (!plan || at === -1) {
    const message = `Round ${address.ordinal} of the run has no node ${JSON.stringify(nodeId.slice(0, 200))}.`
    return Effect.fail(new Refusal({ kind: "not_found", code: "node_not_found", message }))
  }
  const { kind, mode } = plan.nodes[at]!
  if (kind === "ActionCall" || mode === "child" || failedItself(plan, at, history.nodes)) return Effect.succeed(at)
  const message = "A retry begins at a step, at a child flow, or at the node where the run failed. This is none."
  return Effect.fail(new Refusal({ kind: "invalid", code: "not_a_step", message }))
}

/** A child whose run has been deleted has begun all the same, and has no result. Nor has a damaged step. */
const recordOf = Effect.fnUntraced(function* (round: Round) {
  const children = yield* Effect.promise(() => findChildRuns(round.env.reader.client, childIdsOf(round)))
  for (const id of childIdsOf(round)) {
    const wait = round.waits.get(`Child/${id}`)!
    if (wait.childNo !== null && !children.has(id)) {
      children.set(id, { no: wait.childNo, flow: detailOf(wait).subject ?? "", payload: "null" })
    }
  }
  const record = readRecord(round, children)
  const begun = record.begun
    .filter(({ nodeId }) => nodeId !== undefined)
    .map((item): Begun => (item.step && item.result && !isSound(item.step) ? { ...item, result: "damaged" } : item))
  return { ...record, begun }
})

export const readEnded = Effect.fnUntraced(function* (env: Environment, run: RunRow, ordinal: number, nodeId: string) {
  const { round, stored, flow, code } = yield* Effect.mapError(
    openRun(env, { ...run, round: ordinal }),
    ({ message }) => conflict("record_damaged", message)
  )
  const chosen = yield* findChosen(round, nodeId)
  if (!code?.registration.build) {
    return yield* conflict("flow_missing", `The loaded code has no plan for the flow "${flow}".`)
  }
  // A rehearsal of the round's first entry alone gives the loaded code's plan, whatever the run went on to do.
  const blank = yield* code.rehearse({
    rows: stored.rows.slice(0, 1),
    plans: new Map(),
    waits: [],
    childExits: new Map()
  })
  if (blank.broken)
    return yield* conflict("code_broken", `The loaded code cannot run this flow. ${blank.broken.message}`)
  const { nodes } = blank.round
  const [before, after] = [round.history.plan!, nodes.plan!]
  return {
    run,
    round,
    record: yield* recordOf(round),
    /** Its position in `before`. */
    chosen,
    code,
    graph: yield* code.graph,
    nodes,
    before,
    after,
    callers: { before: Callers.of(before), after: Callers.of(after) }
  }
})

export type Ended = Effect.Success<ReturnType<typeof readEnded>>

/** The item as it would be had these races never been decided. */
const undecided = (item: Begun, races: ReadonlySet<DecidedJoin>): Begun => {
  const joins = [...item.joins].filter(([join]) => !races.has(join))
  const lost = joins.findLast(([join, member]) => join.kind === "Race" && !join.verdict.deciders.includes(member))
  return { ...item, joins: new Map(joins), lostIn: item.lostIn && lost?.[0] }
}

/** The loser of a race is placed by its action alone. In the `reopened` ones it is matched like any other step. */
export const matchSource = Effect.fnUntraced(function* (ended: Ended, reopened: ReadonlySet<DecidedJoin>) {
  const { graph, before, nodes, callers } = ended
  const record = { ...ended.record, begun: ended.record.begun.map((item) => undecided(item, reopened)) }
  const joins = record.joins.filter((join) => !reopened.has(join))
  const task = taskFor({ ...record, joins }, graph, before, nodes, new Map())
  const matched = yield* Effect.setContext(match(task), ended.code.services)

  const sameNode = (node: string, callee: Callee) =>
    callers.after.find({ ...callee, node, among: callers.before.among(callee) })
  const likeliest = new Map([...task.paired].map(([node, item]) => [item, node.id]))
  // An input that is not known yet is checked only when the run comes to it. By then the step's true node may have run
  // with another input, so this must be the same node beyond doubt. The wording of a question is never checked.
  const mayGoUnchecked = (item: Begun, to: string) =>
    item.step?.kind !== "question" && to === (isWeighty(item) ? sameNode(item.nodeId!, item) : likeliest.get(item))

  /** The node that makes the very call that each item was, and can take its result. */
  const homes = new Map<Begun, string>()
  for (const { item, fate, to } of review(task, matched)) {
    if (to !== undefined && (fate === "kept" || (fate === "unchecked" && mayGoUnchecked(item, to)))) homes.set(item, to)
  }
  const taken = new Set(homes.values())
  const ifFree = (node: string | undefined) => (node === undefined || taken.has(node) ? undefined : node)
  /** The node that has the place of a recorded one, whatever its input is now. */
  const successorOf = (node: string, callee: Callee) => ifFree(sameNode(node, callee))
  /** Where an item runs again, if that is certain. */
  const placeOf = (item: Begun) => homes.get(item) ?? successorOf(item.nodeId!, item)
  return {
    ...ended,
    record,
    matched,
    homes,
    successorOf,
    positionOf: (id: string) => nodes.positionOf(id)!,
    placeOf,
    /** The same, or else a guess. It will do for a drawing, and not for handing on a key. */
    likelyPlaceOf: (item: Begun) => placeOf(item) ?? ifFree(likeliest.get(item))
  }
})

export type Source = Effect.Success<ReturnType<typeof matchSource>>
