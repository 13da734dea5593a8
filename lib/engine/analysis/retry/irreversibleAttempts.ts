/** Every irreversible step that a run's family has begun, each with the node of the run that led to it. */
import { memoize } from "effect/Function"
import { sha256 } from "../../../plan/digest.ts"
import { outermostKey } from "../../../store/carried.ts"
import { hasEnded, type StoredPlan } from "../../../store/entries.ts"
import { type History, lastAttempt, nodeIds, type Step } from "../../../store/history.ts"
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { addressAt } from "../../../store/loops/moves.ts"
import { locate } from "../../../store/loops/planned.ts"
import { childRunNos, type Family, type RelatedRun } from "../../../store/queries/retry.ts"
import { parseWaitDetail } from "../../../store/records.ts"
import { calleeAt, Callers } from "../../runtime/round/inheritedKeys.ts"
import { firstOf, mayHaveActed } from "../../runtime/round/Round.ts"
import { wasUnderWay } from "../adopt/record.ts"
import { UndoneWork } from "./UndoneWork.ts"

export const hasEverSucceeded = ({ attempts }: Step): boolean =>
  attempts.some((made) => made.state === "outcome" && made.data.ok)

const isKnownToHaveFailed = (step: Step): boolean => {
  const last = lastAttempt(step)
  return last.state === "outcome" && !last.data.mayHaveTakenEffect
}

/**
 * The node that started a run, without awaiting it, at this time. That is not on record, so this gives the smallest
 * part of the plan that holds every step which was under way.
 */
const starterOf = (history: History | undefined, at: number) => {
  const { nodes = [], ids = [] } = history?.plan ?? {}
  const busy = new Set(
    [...(history?.steps.values() ?? [])].flatMap((step) => (wasUnderWay(step, at) ? step.nodeId : []))
  )
  const last = ids.findLastIndex((id) => busy.has(id))
  let around = ids.findIndex((id) => busy.has(id))
  while (around < last) around = nodes[around]!.parent!
  return busy.has(undefined) ? undefined : ids[around]
}

type Route = Pick<IrreversibleAttempt, "round" | "node" | "within">

/** Extends a route by one node. A route begins at a node of the retried run, and `within` is a digest of the rest. */
const extended = (route: Route | undefined, round: number, node: string | undefined, ...rest: Array<unknown>): Route =>
  route
    ? { ...route, within: sha256(JSON.stringify([route.within, round, node, ...rest])) }
    : { round, node, within: sha256(JSON.stringify(rest)) }

/** Numbers equal things 1, 2, 3, so that two equal calls in one place get different routes. */
const numbering = () => {
  const counts = new Map<string, number>()
  return (...parts: Array<unknown>) => {
    const name = JSON.stringify(parts)
    return counts.set(name, (counts.get(name) ?? 0) + 1).get(name)
  }
}

function* attemptsOfSteps({ run, rounds }: RelatedRun, route: Route | undefined): Generator<IrreversibleAttempt> {
  for (const [round, { steps, opening }] of rounds) {
    const numbered = numbering()
    for (const step of steps.values()) {
      if (!mayHaveActed(step)) continue
      const { key: id, nodeId: node, attempts } = step
      const { action, inputDigest, parent, startedAt } = firstOf(step)
      yield {
        id,
        action,
        state: hasEverSucceeded(step) ? "succeeded" : isKnownToHaveFailed(step) ? "failed" : "unknown",
        keyed: attempts.every(({ data }) => data.keyed) || undefined,
        inside: parent && outermostKey(steps, id),
        startedAt,
        seenAt: { runId: run.id, flow: opening.flow, round, node },
        ...extended(route, round, node, action, inputDigest, numbered(node, action, inputDigest))
      }
    }
  }
}

const unseen = (id: string, flow: string, state: IrreversibleAttempt["state"], route: Route): IrreversibleAttempt => ({
  ...route,
  id,
  action: flow,
  state,
  seenAt: { runId: id, flow }
})

/** `kept` are children to leave out. If a child and its own retry have a step under one key, the later one counts. */
export const irreversibleAttemptsIn = (
  family: Family,
  runNo: number,
  kept: ReadonlySet<number | undefined>
): ReadonlyArray<IrreversibleAttempt> => {
  const attempts = new Map<string, IrreversibleAttempt>()
  const add = (attempt: IrreversibleAttempt) => attempts.set(attempt.id, attempt)
  /** The runs that completed, and whose parent's undo has taken them back. */
  const undoneRuns = new Set<number>()
  const routes = new Map<number, Route | undefined>([[runNo, undefined]])
  const follow = (no: number, id: string, flow: string, route: Route) => {
    if (kept.has(no) || routes.has(no)) return
    if (family.has(no)) routes.set(no, route)
    else add(unseen(id, flow, "deleted", route))
  }

  for (const [no, route] of routes) {
    const related = family.get(no)!
    const { run, rounds, awaited, children, retry } = related
    const work = new UndoneWork(related.undos)
    const isUndone = (round: number, node: string | undefined) => undoneRuns.has(no) || work.isUndone(round, node)
    for (const attempt of attemptsOfSteps(related, route)) {
      const { state, seenAt } = attempt
      add(state === "succeeded" && isUndone(seenAt.round!, seenAt.node) ? { ...attempt, isUndone: true } : attempt)
    }
    if (route && !hasEnded(run.status)) add(unseen(run.id, run.flow, "open", route))
    const numbered = numbering()
    const down = (round: number, node: string | undefined, flow: string) =>
      extended(route, round, node, flow, numbered(round, node, flow))
    for (const { round, name, childNo, detail } of awaited) {
      const { node, subject = "" } = parseWaitDetail(detail)
      if (isUndone(round, node)) undoneRuns.add(childNo!)
      follow(childNo!, name.slice("Child/".length), subject, down(round, node, subject))
    }
    const offspring = new Set(childRunNos(related))
    for (const { no: childNo, id, flow, parentRound, createdAt } of children) {
      if (!offspring.has(childNo) || routes.has(childNo) || kept.has(childNo)) continue
      follow(childNo, id, flow, down(parentRound!, starterOf(rounds.get(parentRound!), createdAt), flow))
    }
    if (route && retry) follow(retry.runNo, retry.runId, run.flow, route)
  }
  return [...attempts.values()]
}

const placeOf = ({ round, node, within }: IrreversibleAttempt) => JSON.stringify([round, node, within])

/** The attempts of earlier runs that this run has not made again, under the same key or by the same route. */
export const notMadeAgain = (
  earlier: ReadonlyArray<IrreversibleAttempt>,
  own: ReadonlyArray<IrreversibleAttempt>
): ReadonlyArray<IrreversibleAttempt> => {
  const done = new Set(own.flatMap((attempt) => [attempt.id, placeOf(attempt)]))
  return earlier.filter((attempt) => !done.has(attempt.id) && !done.has(placeOf(attempt)))
}

const indexOf = memoize((plan: StoredPlan) => {
  const callees = new Map(nodeIds(plan).map((id, at) => [id, calleeAt(plan.nodes[at]!)]))
  return { callees, callers: new Callers(callees) }
})

/**
 * An attempt is handed from a run to its retry, and on to the retry of that. Their plans may differ, so its address is
 * not enough to find its node again. This notes what that node calls in `plan`, which is that of its round.
 */
export const withCaller = (attempt: IrreversibleAttempt, plan: StoredPlan | undefined): IrreversibleAttempt => {
  if (!plan) return attempt
  const { callees, callers } = indexOf(plan)
  const callee = callees.get(locate(plan, attempt.node ?? "").plannedId)
  return { ...attempt, caller: callee && { ...callee, among: callers.among(callee) } }
}

/** Finds its node in a later run's plan. Where that would be a guess it has none, and so always needs consent. */
export const foundIn = (attempt: IrreversibleAttempt, plan: StoredPlan | undefined): IrreversibleAttempt => {
  const { node, caller } = attempt
  if (!plan || node === undefined) return attempt
  const { plannedId, indexes } = locate(plan, node)
  const found = caller && indexOf(plan).callers.find({ ...caller, node: plannedId })
  return { ...attempt, node: found && addressAt(plan, locate(plan, found).position!, indexes) }
}
