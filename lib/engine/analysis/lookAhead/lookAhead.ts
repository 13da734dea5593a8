/** "What would happen if": supposes a change in a copy of a round's record. Nothing is dispatched or written. */
import * as Effect from "effect/Effect"
import { entriesOf, type Transfer, withKept } from "../../../store/commands/adopt.ts"
import type { Seed } from "../../../store/commands/retry.ts"
import type { StoredPlan } from "../../../store/entries.ts"
import { foldHistory, lastAttempt } from "../../../store/history.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import { voidExit } from "../../../store/write/completeWaits.ts"
import { rehearse } from "../../runtime/changedCode/rehearse.ts"
import { checkRecord } from "../../runtime/round/checkRecord.ts"
import { planChanged, type QuarantineReason, Round } from "../../runtime/round/Round.ts"
import type { CodeOfRun } from "../openRun.ts"
import { dryRun, type Stage } from "./dryRun.ts"
import { type ChildEndings, StepsAhead } from "./StepsAhead.ts"

export type Change =
  /** The run is only driven again, as when a child ends or an ancestor lets it go. */
  | { readonly kind: "wake" }
  /** A person resumes it, which consents to new attempts of what has failed. */
  | { readonly kind: "resume" }
  /** One wait ends: a question gets its answer as `exit`, or a timer or a backoff is cut short. */
  | { readonly kind: "endWait"; readonly name: string; readonly exit?: string }
  /** The run moves to the loaded code's `plan`. */
  | { readonly kind: "adopt"; readonly transfer: Transfer; readonly plan: StoredPlan }
  /** A new run of `plan` begins with what it keeps of this one. */
  | { readonly kind: "retry"; readonly seed: Seed; readonly plan: StoredPlan }
  /** The round begins again with nothing but its payload. */
  | { readonly kind: "startOver" }

/** The round as it would be read back once the change has been stored. */
const recordAfter = ({ stored, history, address, env }: Round, change: Change): StoredRound => {
  const at = env.now()
  const ending = (ends: (name: string) => boolean, exit = voidExit) => {
    const done = { state: "done", exit, dueAt: null, settledAt: at, settledRank: Number.MAX_SAFE_INTEGER }
    const waits = stored.waits.map((wait) => (wait.state === "open" && ends(wait.name) ? { ...wait, ...done } : wait))
    return { ...stored, waits }
  }
  switch (change.kind) {
    case "wake":
      return stored
    case "resume":
      return ending((name) => name.startsWith("Consent/"))
    case "endWait":
      return ending((name) => name === change.name, change.exit)
    case "adopt": {
      const { transfer, plan } = change
      const own = transfer.keptAnswers.filter(
        ({ runNo, round }) => runNo === address.lease.runNo && round === address.ordinal
      )
      const keptAnswers = new Map(own.map(({ name, kept }) => [name, kept]))
      const waits = stored.waits.map((wait) => {
        const moved = transfer.moveWait(wait, at)
        const kept = keptAnswers.get(moved.name)
        return kept ? { ...moved, detail: withKept(moved.detail, kept) } : moved
      })
      return {
        ...stored,
        rows: [...stored.rows, ...entriesOf(transfer, history.nextSeq, { at, actor: "" })],
        plans: new Map([...stored.plans, [transfer.plan.digest, plan]]),
        waits: [...waits, ...transfer.verdicts]
      }
    }
    case "retry": {
      const { seed, plan } = change
      const plans = new Map([...stored.plans, [seed.plan.digest, plan]])
      return { rows: seed.entries, plans, waits: seed.waits, childExits: stored.childExits }
    }
    case "startOver":
      return { rows: stored.rows.slice(0, 1), plans: new Map(), waits: [], childExits: new Map() }
    default:
      return change satisfies never
  }
}

/** A replay stops at an attempt that has begun and has no outcome. This marks each as free to run again. */
const clearUnfinished = (stored: StoredRound) => {
  const unfinished = [...foldHistory(stored.rows, stored.plans).steps.values()].filter((step) => {
    const { state } = lastAttempt(step)
    return state === "started" || state === "unknown"
  })
  const seqs = new Set(unfinished.map((step) => lastAttempt(step).seq))
  const rows = stored.rows.map((row) => (seqs.has(row.seq) ? { ...row, kind: "cleared" } : row))
  return { stored: { ...stored, rows }, unfinished }
}

/**
 * Gives the three stages of a drive, each worked out only when it is asked for. With `isDriven`, an attempt that has no
 * outcome is taken to be in flight, and not to have been cut off.
 */
export const lookAhead = (round: Round, change: Change, { isDriven = false } = {}) => {
  const { env } = round
  const address = change.kind === "retry" ? { ...round.address, runId: `retry/${round.address.runId}` } : round.address
  const changed = recordAfter(round, change)
  const { stored, unfinished } = isDriven ? clearUnfinished(changed) : { stored: changed, unfinished: [] }
  // The choices of an adoption can change what finished items read.
  const isPreview = change.kind !== "adopt"
  return {
    /** What a person must see to in the record, whatever code is loaded. */
    findFlaw: (): QuarantineReason | undefined =>
      checkRecord(new Round(env, address, stored, { kind: "rehearsal" }))[0],
    /** Replays the record on this code with the real walk. `misfit` says how the two fail to fit, if they do. */
    rehearse: ({ registration }: CodeOfRun) =>
      Effect.map(rehearse(env, address, stored, registration, { isPreview }), (replayed) => ({
        ...replayed,
        misfit: replayed.broken ? planChanged(replayed.broken.message) : replayed.quarantine
      })),
    /** Goes on past the record: first as far as the real walk can, and from there with `steps`. */
    goBeyond: (code: CodeOfRun, stage: Stage, children: ChildEndings) =>
      Effect.map(dryRun(env, address, stored, code.registration, stage), (dry) => {
        const underWay = new Set(unfinished.map(({ nodeId }) => nodeId))
        return { dry, steps: Effect.flatMap(code.graph, (graph) => StepsAhead.of(dry, graph, underWay, children)) }
      })
  }
}
