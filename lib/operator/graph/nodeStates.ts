/** Works out the state to show for each node, from the states recorded for it and from its steps. */
import type { NodeState } from "../../store/entries.ts"
import { type Attempt, type History, lastAttempt, type Step } from "../../store/history.ts"

export type ShownState =
  | "pending"
  | "running"
  | "waiting"
  | "built"
  | "replayed"
  | "failed"
  | "skipped"
  | "unknown"
  | "per_item"

export interface RoundFacts {
  readonly history: Pick<History, "nodes">
  readonly ended: boolean
  /** No process is driving the round, so nothing in it is running. */
  readonly parked?: boolean
  /** The keys of the steps that hold the run in quarantine until a person decides them. */
  readonly undecided: ReadonlySet<string>
}

/** The steps of each node in the order they began. A nested step belongs to the node of the step around it. */
export const stepsByNode = ({ steps }: Pick<History, "steps">): ReadonlyMap<string, ReadonlyArray<Step>> => {
  const nodeOf = (step: Step | undefined, hops: number): string | undefined =>
    step === undefined || hops === 0
      ? undefined
      : (step.nodeId ?? nodeOf(steps.get(lastAttempt(step).data.parent ?? ""), hops - 1))

  const grouped = new Map<string, Array<Step>>()
  for (const step of steps.values()) {
    const id = nodeOf(step, 1000)
    if (id === undefined) continue
    if (!grouped.has(id)) grouped.set(id, [])
    grouped.get(id)!.push(step)
  }
  return grouped
}

/** The state to show for an attempt. `over` says that nothing will take it further. */
export const attemptState = (attempt: Attempt, over: boolean, undecided: RoundFacts["undecided"]) => {
  const { key, tier } = attempt.data
  if (attempt.state === "outcome") return attempt.data.ok ? "succeeded" : "failed"
  if (attempt.state === "unknown" || attempt.state === "cleared") return attempt.state
  if (undecided.has(key)) return "unknown"
  if (over) return tier === "irreversible" ? "unknown" : "abandoned"
  return attempt.state === "started" ? "running" : "waiting"
}

/** Whether nothing more will happen at this node. */
export const isOver = ({ history, ended }: RoundFacts, id: string): boolean =>
  ended || history.nodes.get(id) === "skipped"

const asRecorded = (recorded: NodeState | undefined, over: boolean): ShownState => {
  if (recorded === "clean") return "replayed"
  if (recorded === "built" || recorded === "failed") return recorded
  return over ? "skipped" : (recorded ?? "pending")
}

/** Whether a node that ended as skipped had a step under way. One that was only waiting had not. */
export const wasInterrupted = (state: ShownState, steps: ReadonlyArray<Step> = []): boolean =>
  state === "skipped" && steps.some((step) => step.kind === "user" && lastAttempt(step).state === "started")

export const nodeState = (facts: RoundFacts, id: string, steps: ReadonlyArray<Step> = []): ShownState => {
  const over = isOver(facts, id)
  const last = asRecorded(facts.history.nodes.get(id), over)
  const recorded = last === "running" && facts.parked ? "waiting" : last
  if (steps.length === 0) return recorded
  const attempts = steps.map(lastAttempt)
  const stateOf = (attempt: Attempt) => attemptState(attempt, over, facts.undecided)
  const own = attempts.findLast((attempt) => attempt.data.parent === undefined)

  if (own?.state === "outcome" && own.data.ok) return recorded === "replayed" ? recorded : "built"
  if (attempts.some((attempt) => stateOf(attempt) === "unknown")) return "unknown"
  if (own?.state === "outcome") return own.data.retryAt === undefined || over ? "failed" : "waiting"
  // Its body was cut short, so the effect inside it is only part of what the node was to do.
  const hadEffect = attempts.some(({ state, data }) => data.tier === "irreversible" && state !== "cleared")
  if (recorded === "skipped" && hadEffect) return "unknown"
  if (own === undefined || over) return recorded
  return own.state === "cleared" ? "pending" : own.state === "started" ? "running" : "waiting"
}
