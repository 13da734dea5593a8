/** Every irreversible step that a run's family has begun, each with the node of the run that led to it. */
import { sha256 } from "../../../plan/digest.ts"
import { outermostKey } from "../../../store/carried.ts"
import { hasEnded, type WaitDetail } from "../../../store/entries.ts"
import type { IrreversibleAttempt } from "../../../store/inherited.ts"
import { type History, lastAttempt, type Step } from "../../../store/history.ts"
import { type Family, type RelatedRun, childRunNos } from "../../../store/queries/retry.ts"
import { wasUnderWay } from "../adopt/record.ts"
import { firstOf, mayHaveActed } from "../../runtime/round/Round.ts"

export const hasEverSucceeded = ({ attempts }: Step): boolean =>
  attempts.some((made) => made.state === "outcome" && made.data.ok)

/** Nothing records which step started a run without awaiting it. This is the least node around all that can have. */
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

type Way = Pick<IrreversibleAttempt, "round" | "node" | "within">

/** The way on from a run, through one of its nodes. At the run that is retried, that node is where the way begins. */
const onward = (way: Way | undefined, round: number, node: string | undefined, ...rest: Array<unknown>): Way =>
  way
    ? { ...way, within: sha256(JSON.stringify([way.within, round, node, ...rest])) }
    : { round, node, within: sha256(JSON.stringify(rest)) }

/** Counts equal things, so that each has a name of its own. */
const numbering = () => {
  const counts = new Map<string, number>()
  return (...parts: Array<unknown>) => {
    const name = JSON.stringify(parts)
    return counts.set(name, (counts.get(name) ?? 0) + 1).get(name)
  }
}

function* stepDeeds({ run, rounds }: RelatedRun, way: Way | undefined): Generator<IrreversibleAttempt> {
  for (const [round, { steps, opening }] of rounds) {
    const numbered = numbering()
    for (const step of steps.values()) {
      if (!mayHaveActed(step)) continue
      const { key: id, nodeId: node, attempts } = step
      const { action, inputDigest, parent, startedAt } = firstOf(step)
      yield {
        id,
        action,
        state: hasEverSucceeded(step) ? "succeeded" : lastAttempt(step).state === "outcome" ? "failed" : "unknown",
        keyed: attempts.every(({ data }) => data.keyed) || undefined,
        inside: parent && outermostKey(steps, id),
        startedAt,
        seenAt: { runId: run.id, flow: opening.flow, round, node },
        ...onward(way, round, node, action, inputDigest, numbered(node, action, inputDigest))
      }
    }
  }
}

const unseen = (id: string, flow: string, state: IrreversibleAttempt["state"], way: Way): IrreversibleAttempt => ({
  ...way,
  id,
  action: flow,
  state,
  seenAt: { runId: id, flow }
})

/** Where two runs have a step under one key, as a child and its own retry do, the later stands for both. */
export const deedsOf = (
  family: Family,
  runNo: number,
  kept: ReadonlySet<number | undefined>
): ReadonlyArray<IrreversibleAttempt> => {
  const deeds = new Map<string, IrreversibleAttempt>()
  const add = (deed: IrreversibleAttempt) => deeds.set(deed.id, deed)
  const ways = new Map<number, Way | undefined>([[runNo, undefined]])
  const follow = (no: number, id: string, flow: string, way: Way) => {
    if (kept.has(no) || ways.has(no)) return
    if (family.has(no)) ways.set(no, way)
    else add(unseen(id, flow, "deleted", way))
  }

  for (const [no, way] of ways) {
    const kin = family.get(no)!
    const { run, rounds, awaited, children, retry } = kin
    for (const deed of stepDeeds(kin, way)) add(deed)
    if (way && !hasEnded(run.status)) add(unseen(run.id, run.flow, "open", way))
    const numbered = numbering()
    const down = (round: number, node: string | undefined, flow: string) =>
      onward(way, round, node, flow, numbered(round, node, flow))
    for (const { round, name, childNo, detail } of awaited) {
      const { node, subject = "" } = JSON.parse(detail ?? "{}") as WaitDetail
      follow(childNo!, name.slice("Child/".length), subject, down(round, node, subject))
    }
    const offspring = new Set(childRunNos(kin))
    for (const { no: childNo, id, flow, parentRound, createdAt } of children) {
      if (!offspring.has(childNo) || ways.has(childNo) || kept.has(childNo)) continue
      follow(childNo, id, flow, down(parentRound!, starterOf(rounds.get(parentRound!), createdAt), flow))
    }
    if (way && retry) follow(retry.runNo, retry.runId, run.flow, way)
  }
  return [...deeds.values()]
}

const placeOf = ({ round, node, within }: IrreversibleAttempt) => JSON.stringify([round, node, within])

/** The deeds of earlier runs that this one has not done over, under the same key or in the same place. */
export const outstanding = (
  earlier: ReadonlyArray<IrreversibleAttempt>,
  own: ReadonlyArray<IrreversibleAttempt>
): ReadonlyArray<IrreversibleAttempt> => {
  const done = new Set(own.flatMap((deed) => [deed.id, placeOf(deed)]))
  return earlier.filter((deed) => !done.has(deed.id) && !done.has(placeOf(deed)))
}
