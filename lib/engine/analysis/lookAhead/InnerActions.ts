/**
 * A step's own code may dispatch further actions, which no plan shows. A preview supposes that when the step is entered
 * again, it comes to the same ones as are on record. What then becomes of each follows `dispatch.ts`.
 */
import type { StoredExit, Tier } from "../../../store/entries.ts"
import { type Attempt, lastAttempt, type Step } from "../../../store/history.ts"
import { isAcceptedAsDamaged } from "../../runtime/round/checkRecord.ts"
import { firstOf, type Round } from "../../runtime/round/Round.ts"
import { append } from "../../values/maps.ts"

/** What a step's body would meet. */
export interface Inside {
  /** The actions that would run. One that is not `isSure` may go on waiting. */
  readonly runs: Array<{ readonly action: string; readonly tier: Tier; readonly isSure: boolean }>
  /** The body may get past an `error`. A `defect` ends the step. */
  failure?: "error" | "defect"
  /** An irreversible action with no key that has failed. The engine refuses it a second attempt, with a defect. */
  unrepeatable?: string
}

const isUnrepeatable = ({ data }: Attempt) => data.tier === "irreversible" && !data.keyed

/** Once such an action has succeeded, later attempts of the step around it replay that success. */
const isDoneOnce = ({ data }: Attempt) => data.tier === "irreversible" || (data.tier === "sealed" && data.keyed)

const isDefect = (exit: string) => {
  const stored = JSON.parse(exit) as StoredExit
  return stored._tag === "Failure" && stored.cause.some(({ _tag }) => _tag === "Die")
}

export class InnerActions {
  readonly #byParent = new Map<string, Array<Step>>()

  constructor(readonly round: Round) {
    for (const step of round.history.steps.values()) {
      const { parent } = firstOf(step)
      if (parent !== undefined && step.kind === "user") append(this.#byParent, parent, step)
    }
  }

  /** For the step of this node, supposing that its body is entered now. */
  of(nodeId: string): Inside {
    const inside: Inside = { runs: [] }
    const step = this.round.stepAt.get(nodeId)
    if (step) this.#enter(step, -1, inside)
    return inside
  }

  /** What is on record up to the entry `staleUpTo` belongs to earlier attempts of the steps around this one. */
  #enter(step: Step, staleUpTo: number, inside: Inside): void {
    const previous = step.attempts.findLast(({ state }) => state === "outcome")
    const boundary = Math.max(staleUpTo, previous?.seq ?? -1)
    for (const inner of this.#byParent.get(step.key) ?? []) {
      const last = lastAttempt(inner)
      const next = this.#nextFor(last, last.seq <= boundary)
      const { action, tier } = last.data
      // A body that went on to wait after a failure has caught it.
      const isCaught =
        lastAttempt(step).state === "suspended" && last.seq > boundary && last.seq < lastAttempt(step).seq
      // Other code may no longer dispatch it.
      const isSameCode = last.data.code === undefined || last.data.code === this.round.fingerprint
      if (next === "runs" || next === "may_run") {
        inside.runs.push({ action, tier, isSure: next === "runs" && isSameCode })
        this.#enter(inner, boundary, inside)
      } else if (next !== undefined && !isCaught) {
        if (inside.failure !== "defect") inside.failure = isSameCode ? next : "error"
        if (next === "defect" && isUnrepeatable(last)) inside.unrepeatable ??= action
      }
    }
  }

  /** Gives nothing for an action that replays its success, or goes on backing off. */
  #nextFor(last: Attempt, isStale: boolean): "runs" | "may_run" | Inside["failure"] {
    const { round } = this
    if (last.state !== "outcome") return last.state === "suspended" ? "may_run" : "runs"
    const { ok, retryAt, key, attempt } = last.data
    if (isStale && !(ok && isDoneOnce(last))) return isUnrepeatable(last) ? "defect" : "runs"
    if (isAcceptedAsDamaged(round, last)) return "defect"
    if (ok) return undefined
    if (retryAt === undefined) return isDefect(last.exit!) ? "defect" : "error"
    const isBackingOff = retryAt > round.env.now() && round.waits.get(`Retry/${key}#${attempt}`)?.state === "open"
    return isBackingOff ? undefined : "runs"
  }
}
