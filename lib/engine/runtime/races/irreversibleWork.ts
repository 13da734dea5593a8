/** Tells a join, from the round's record, what irreversible steps its members have begun. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import { StepSiteLength } from "../../../flow/Action/context.ts"
import type { ChildPolicy, Contestant, IrreversibleWork } from "../../../flow/FlowRuntime/irreversibleWork.ts"
import { itemId } from "../../../plan/itemIds.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { addToSet } from "../../values/maps.ts"
import { stepsAround } from "../repeats/irreversibleCall.ts"
import { unknownOutcome } from "../round/checkRecord.ts"
import { isInDoubt, isLeftInDoubt, isRetryingInDoubt } from "../round/inDoubt.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { CurrentStep } from "../round/RunningStep.ts"
import { detailOf } from "../round/Waits.ts"
import { nodeOf } from "../step/identify.ts"
import { awaitChildAtRest, closeRechecks, scheduleRecheck, type WaitingParts, workOfChild } from "./rivalChildren.ts"

/** A round's steps and stored children by their node, so that a wide plan's joins do not each read all of them. */
class ByNode {
  readonly children = new Map<string | undefined, Set<string>>()
  /** The waits of the children that are known to have begun an irreversible step. */
  readonly actingChildren = new Set<string>()
  readonly #steps = new Map<string | undefined, Set<Step>>()
  readonly #unread: Iterator<Step, undefined>
  #read = 0

  constructor(readonly round: Round) {
    this.#unread = round.history.steps.values()
    for (const wait of round.stored.waits)
      if (wait.childNo !== null) addToSet(this.children, detailOf(wait).node, wait.name)
  }

  stepsOf(nodeId: string | undefined): ReadonlyArray<Step> {
    // A map's iterator also gives what is added later, as long as it has never been run to its end.
    for (; this.#read < this.round.history.steps.size; this.#read++) {
      const step = this.#unread.next().value!
      addToSet(this.#steps, step.nodeId, step)
    }
    return [...(this.#steps.get(nodeId) ?? [])]
  }
}

const indexOf = memoize((round: Round) => new ByNode(round))

/** A step that is backing off after a declared error has done nothing. Nor has one that a person has cleared. */
const progressOfStep = (step: Step) => {
  const last = lastAttempt(step)
  if (isRetryingInDoubt(step)) return "unfinished"
  if (last.state === "outcome") return last.data.retryAt === undefined ? "done" : "none"
  return last.state === "cleared" ? "none" : "unfinished"
}

const isSleepOrWoken = (step: Step) => {
  const { state, data } = lastAttempt(step)
  return state === "outcome" && (data.happened !== undefined || data.action.startsWith("DurableClock/"))
}

/** What a race around a loop must still know of an item once that has left memory. */
export const summariseWork = (item: Round) => {
  const rounds = [...item.withItems()]
  const steps = rounds.flatMap(({ history }) => [...history.steps.values()])
  const inner = rounds.flatMap(({ history }) => [...history.loops.values()].map(({ progress }) => progress))
  const isDone = (step: Step) => firstOf(step).tier === "irreversible" && progressOfStep(step) === "done"
  return {
    hasActed: steps.some(isDone) || inner.some(({ hasActed }) => hasActed),
    hasWaited: steps.some(isSleepOrWoken) || inner.some(({ hasWaited }) => hasWaited)
  }
}

/** The open items that a contestant stands for, if it is a loop or one item of a loop. */
const itemsOf = ({ loops }: Round, { site }: Contestant): ReadonlyArray<Round> | undefined => {
  if (loops.size === 0) return undefined
  const whole = loops.get(site)
  if (whole) return [...whole.items.values()]
  const index = Number(site.slice(site.lastIndexOf(".") + 1))
  const loop = [...loops.values()].find(({ recorded }) => itemId(recorded.id, index) === site)
  return loop && (loop.items.has(index) ? [loop.items.get(index)!] : [])
}

/** `services` are those of the code that holds the join: a plan's walk, or the caller of a `raceAll`. */
export const irreversibleWorkIn = (
  parts: WaitingParts,
  round: Round,
  services: Context.Context<never>
): IrreversibleWork => {
  const index = indexOf(round)
  const enclosing = Context.get(services, CurrentStep)
  const ownNode = nodeOf(round, services)
  const isNode = ({ site }: Contestant) => !enclosing && round.nodes.positionOf(site) !== undefined

  /** The site of the outermost step that the join's own code dispatched, on the way to this one. */
  const siteOf = ({ key }: Step) =>
    stepsAround(round.history.steps, key)
      .map(firstOf)
      .find(({ parent }) => parent === enclosing?.key)?.site
  const finishedOf = ({ site }: Contestant) => round.loops.get(site)?.recorded.progress
  const stepsOf = (contestant: Contestant) => {
    const items = itemsOf(round, contestant)?.flatMap((item) => [...item.withItems()])
    if (items) return items.flatMap(({ history }) => [...history.steps.values()])
    if (isNode(contestant)) return index.stepsOf(contestant.site)
    const own = contestant.site.slice(enclosing ? Context.get(services, StepSiteLength) : 0)
    return index.stepsOf(ownNode).filter((step) => `${siteOf(step)}/`.startsWith(`${own}/`))
  }
  const irreversibleOf = (contestant: Contestant) =>
    stepsOf(contestant).filter((step) => firstOf(step).tier === "irreversible")
  const childrenOf = (contestant: Contestant) => {
    const stored = isNode(contestant) ? (index.children.get(contestant.site) ?? []) : []
    return [...new Set([...stored, ...contestant.childWaits])]
  }

  const awaitChild = Effect.fnUntraced(function* (contestant: Contestant, name: string, policy: ChildPolicy) {
    const { childNo, state } = round.waits.get(name) ?? {}
    if (!childNo || state === "closed") return []
    // A child that a step has started by id may be awaited elsewhere too, and is cancelled only once nothing does.
    const cancel = policy.cancel && isNode(contestant) && index.stepsOf(contestant.site).length === 0
    const work = yield* contestant.hasSettled
      ? workOfChild(round, childNo)
      : awaitChildAtRest(parts, round, childNo, { ...policy, cancel })
    if (work.begun > 0) index.actingChildren.add(name)
    if (contestant.hasSettled ? contestant.isFailureDropped && work.hasUnknownOutcome : work.isUnfinished) {
      return [scheduleRecheck(round, childNo, isNode(contestant) ? contestant.site : ownNode)]
    }
    closeRechecks(round, childNo)
    if (work.hasEnded && round.waits.get(name)?.state === "open") yield* round.waits.sync(name)
    return []
  })

  return {
    gracePeriod: Effect.sleep(round.env.gracePeriod),
    progressOf: (contestant) => {
      const progress = irreversibleOf(contestant).map(progressOfStep)
      if (progress.includes("unfinished")) return "unfinished"
      const hasActed =
        progress.includes("done") ||
        finishedOf(contestant)?.hasActed ||
        childrenOf(contestant).some((name) => index.actingChildren.has(name))
      return hasActed ? "done" : "none"
    },
    hasWaited: (contestant) => finishedOf(contestant)?.hasWaited ?? stepsOf(contestant).some(isSleepOrWoken),
    hasChildren: (contestant) => childrenOf(contestant).length > 0,
    isAnyDone: (names) => [...names].some((name) => round.waits.isDone(name)),
    awaitChildren: (contestants, policy) => {
      const checks = contestants.flatMap((one) => childrenOf(one).map((name) => awaitChild(one, name, policy)))
      return Effect.map(Effect.all(checks, { concurrency: "unbounded" }), (rechecks) =>
        rechecks.flat().length > 0 ? rechecks.flat() : undefined
      )
    },
    noteLosers: (verdictName, losers) => {
      const losingSteps = losers.flatMap(irreversibleOf).map(({ key }) => key)
      if (losingSteps.length > 0) round.waits.amend(verdictName, { losingSteps })
    },
    holdForDecision: (contestants) => {
      // The halt is then why they have not finished, and the next drive takes them up.
      if (round.isHalted) return
      const steps = contestants.flatMap(irreversibleOf)
      round.halt(unknownOutcome(steps.filter((step) => progressOfStep(step) === "unfinished")))
    },
    holdIfInDoubt: (contestants) => {
      // A member of a `raceAll` is given only if it has failed with a `StepFailed`, which it has then not caught.
      const isLeft = (one: Contestant, step: Step) =>
        isInDoubt(step) && (!isNode(one) || isLeftInDoubt(step, round.holderOf(step.key)!, true))
      const left = contestants.flatMap((one) => irreversibleOf(one).filter((step) => isLeft(one, step)))
      if (left.length > 0 && !round.isHalted) round.halt(unknownOutcome(left))
      return left.length > 0
    }
  }
}
