/** What driving a round would lead to, once a command has changed its record. Nothing is dispatched or written. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { decodeJson } from "../../../flow/codec.ts"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import { DeadlineExceeded } from "../../../flow/Flow/errors.ts"
import { isOutcome } from "../../../flow/Flow/outcome.ts"
import { waitReasons } from "../../../store/entries.ts"
import { foldHistory, lastAttempt, type Step } from "../../../store/history.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Environment } from "../../runtime/Environment.ts"
import type { Registration } from "../../runtime/code/Registry.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { ifTrouble, never, will } from "../lookAhead/likelihood.ts"
import { type Prediction, predictions } from "../lookAhead/prediction.ts"
import { type DryRun, dryRun } from "./dryRun.ts"
import { type ChildEndings, Effects } from "./effects.ts"
import { addressOf, flawOf, misfitOf, type RunPlace } from "./fit.ts"
import { heldAhead } from "./heldAhead.ts"
import { endingFromOutside } from "./predictRound.ts"
import { type Consequences, type NodeEffect, nothingRuns } from "./model.ts"
import { clearing } from "./suppose.ts"

interface Run extends RunPlace {
  readonly flow: string
  readonly owner: string | null
  readonly code: string
  readonly startedAt: number | null
}

type Verdict = Pick<Consequences, "outcome" | "cause" | "message">

const recordedEffect = (step: Step | undefined): NodeEffect["effect"] => {
  const last = step && lastAttempt(step)
  if (last?.state === "outcome") return last.data.retryAt === undefined ? "replay" : "wait"
  return last?.state === "unknown" || (last?.state === "started" && last.data.tier === "irreversible")
    ? "undecided"
    : "wait"
}

/** For a run that would get nowhere, drawn from its record alone. */
export const standingStill = (stored: StoredRound, verdict: Verdict): Consequences => {
  const { plan, nodes, steps } = foldHistory(stored.rows, stored.plans)
  if (!plan) return { ...nothingRuns, ...verdict }
  const own = [...steps.values()].filter((step) => lastAttempt(step).data.parent === undefined)
  const stepAt = new Map(own.map((step) => [step.nodeId, step]))
  const unknownAt = new Set(
    [...steps.values()].flatMap((step) => (recordedEffect(step) === "undecided" ? [step.nodeId] : []))
  )
  const states = plan.ids.map((id) => nodes.get(id))
  const effects = plan.nodes.flatMap(({ kind, mode, action, tier }, at): ReadonlyArray<NodeEffect> => {
    const [id, state] = [plan.ids[at]!, states[at]]
    if (action === undefined || (kind === "FlowCall" && mode === "inline") || state === "skipped") return []
    const hasSettled = state === "built" || state === "clean" || state === "failed"
    const effect = unknownAt.has(id) ? "undecided" : hasSettled ? "replay" : recordedEffect(stepAt.get(id))
    return effect === "wait" && verdict.outcome === "fails" ? [] : [{ id, action, effect, ...(tier && { tier }) }]
  })
  return { ...nothingRuns, ...verdict, nodes: effects, drawing: { plan, states } }
}

const wayOn = "To go on, cancel the run and retry it from a step."

const refusedAgain = (actions: ReadonlySet<string>) =>
  `"${[...actions][0]}" has failed inside a step. It cannot be undone and has no idempotency key, so it is not tried ` +
  `again, and the step fails if it comes to it. ${wayOn}`

const outcomeOf = ({ dry, ahead, hasProgress }: Effects, { flow }: Registration): Verdict => {
  const { succeeds, fails } = ahead.ending
  const parks = hasProgress ? "waits" : "parks_again"
  const root = dry.round.nodes.exits!.get(ahead.walk.root.id)
  if (root && Exit.isSuccess(root) && isOutcome(root.value) && root.value._tag === "Park") {
    return { outcome: parks, message: "The flow takes the same path to Flow.park." }
  }
  if (succeeds.now === will) return { outcome: "completes" }
  if (fails.now === will && !Context.get(flow.annotations, SuspendOnFailure)) return { outcome: "fails" }
  if (fails.now === will)
    return { outcome: parks, message: `It comes to a failure that no new attempt can mend. ${wayOn}` }
  return {
    outcome:
      Math.max(succeeds.now, fails.now) <= ifTrouble && succeeds.ever > never
        ? parks
        : hasProgress
          ? "undecided"
          : parks
  }
}

const verdictOn = (effects: Effects, registration: Registration): Verdict => {
  const { unrepeatable } = effects
  return { ...outcomeOf(effects, registration), ...(unrepeatable.size > 0 && { message: refusedAgain(unrepeatable) }) }
}

const withdrawn = ({ round }: DryRun, { nodes }: Effects) => {
  const standing = new Set(nodes.map(({ id }) => id))
  return round.stored.waits.flatMap((wait) => {
    const { node, question } = detailOf(wait)
    const isOpen = wait.state === "open" && wait.reason === waitReasons.approval
    return isOpen && question && !standing.has(node ?? "") ? [question.name] : []
  })
}

/** Gives only consequences if the run would not get as far as walking its plan. */
const follow = Effect.fnUntraced(function* (
  env: Environment,
  run: Run,
  supposed: StoredRound,
  children: ChildEndings
): Effect.fn.Return<Consequences | { readonly effects: Effects; readonly registration: Registration }> {
  const { registry, reader } = env
  const address = addressOf(run)
  const { stored, unfinished } = run.owner === null ? { stored: supposed, unfinished: [] } : clearing(supposed)
  const held = ({ cause, message }: Omit<Verdict, "outcome">) =>
    standingStill(supposed, { outcome: "quarantined", cause: cause!, message: message! })
  const flaw = flawOf(env, address, stored)
  if (flaw) return held(flaw)

  const { opening, plan, payload } = foldHistory(stored.rows, stored.plans)
  const registration = yield* Effect.promise(() => registry.find(opening.flow, run.no, reader))
  if (!registration && env.cluster.peers().some(({ flows }) => flows.has(opening.flow) || flows.has(run.flow))) {
    const message = `Only other workers have the flow "${opening.flow}", so this server cannot say what they would do.`
    return { ...nothingRuns, outcome: "undecided", message, unseenFlows: [opening.flow] }
  }
  if (!registration) {
    return standingStill(supposed, { outcome: "parks_again", message: `The flow "${opening.flow}" is not loaded.` })
  }
  // A handler may do anything between its steps, so it is not run for a preview.
  if (!registration.build) {
    return {
      ...nothingRuns,
      outcome: "undecided",
      message: "This flow is run by a handler of its own, so it has no plan to follow."
    }
  }
  const hasNewCode = run.code !== registry.code
  const misfit = hasNewCode && plan ? yield* misfitOf(env, address, stored, registration) : undefined
  if (misfit) return held(misfit)

  const dry = yield* dryRun(env, address, stored, registration, { hasNewCode, startedAt: run.startedAt ?? env.now() })
  if (dry.round.finding) return held(dry.round.finding)
  const error = Exit.isFailure(dry.exit) ? Cause.squash(dry.exit.cause) : undefined
  if (error instanceof DeadlineExceeded)
    return standingStill(supposed, { outcome: "fails", message: `${error.message}.` })
  if (dry.broken) {
    const { message } = dry.broken
    return hasNewCode || plan ? held({ cause: "plan_changed", message }) : { ...nothingRuns, outcome: "fails", message }
  }

  const decoding = Effect.orDie(decodeJson(registration.flow.payloadSchema, JSON.parse(payload!)))
  const graph = registration.build(yield* Effect.setContext(decoding, registry.servicesOf(registration)))
  return {
    effects: yield* Effects.of(dry, graph, new Set(unfinished.map(({ nodeId }) => nodeId)), children),
    registration
  }
})

export interface LookAhead {
  readonly consequences: Consequences
  /** How the run ends, for a parent that awaits it. */
  readonly ending: Prediction
  /** There are none if the run would not get as far as walking its plan, or would be held on the way. */
  readonly effects?: Effects
}

const endingWithoutWalk = ({ outcome }: Consequences): Prediction =>
  outcome === "fails" ? predictions.failure : outcome === "undecided" ? predictions.unknown : predictions.wait

/** The one look-ahead. `supposed` is the round's record as a resume, an ended wait or an answer would leave it. */
export const lookAhead = Effect.fnUntraced(function* (
  env: Environment,
  run: Run,
  supposed: StoredRound,
  children: ChildEndings = new Map()
): Effect.fn.Return<LookAhead> {
  const found = yield* follow(env, run, supposed, children)
  if (!("effects" in found)) return { consequences: found, ending: endingWithoutWalk(found) }
  const { effects, registration } = found
  const { dry, nodes, calls, unseenFlows, states } = effects
  const drawing = { plan: dry.round.nodes.plan!, states }
  const withdraws = withdrawn(dry, effects)
  const consequences = { ...verdictOn(effects, registration), nodes, calls, unseenFlows, withdraws, drawing }
  const held = yield* heldAhead(effects, consequences)
  if (held) return { consequences: held, ending: endingWithoutWalk(held) }
  return { consequences, effects, ending: endingFromOutside(registration.flow, effects.ahead.ending) }
})

export const consequencesOf = (env: Environment, run: Run, supposed: StoredRound): Effect.Effect<Consequences> =>
  Effect.map(lookAhead(env, run, supposed), ({ consequences }) => consequences)
