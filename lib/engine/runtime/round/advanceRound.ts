/** Takes one round as far as it will go: checks its record, finds its code, runs it, and says what is to happen next. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { isSuspension, resultOf } from "../../../flow/Flow/suspension.ts"
import { changedDecision, failsOnDamage, rehearse } from "../changedCode/rehearse.ts"
import type { Registration } from "../code/Registry.ts"
import { checkRecord } from "./checkRecord.ts"
import { cutOffWork } from "./cutOff.ts"
import { completing, dying, type Ending, handingOff } from "./ending.ts"
import { type BrokenCode, HandlerCall } from "./HandlerCall.ts"
import { UncheckedPlan } from "./Nodes.ts"
import { closeParks, parkOnFailure, parkOnRequest, parkUnregistered, parkUnserved } from "./park.ts"
import { planChanged, type QuarantineReason, type Round } from "./Round.ts"

export type Next =
  | { readonly _tag: "End"; readonly ending: Ending }
  | { readonly _tag: "Quarantine"; readonly reasons: ReadonlyArray<QuarantineReason> }
  /** `fits` is whether the loaded code has shown that it fits the record. */
  | { readonly _tag: "Park"; readonly fits: boolean }
  /** The run could go on at once, so it is left pending for its next drive. */
  | { readonly _tag: "Yield" }
  /** This worker cannot drive it, and another may. */
  | { readonly _tag: "Decline"; readonly declinedBy: ReadonlyArray<string> }

export interface AdvanceOptions {
  readonly startedAt: number
  /** A host has said that all code is loaded, so an implementation that is missing will not come. */
  readonly isHosted: boolean
  /** The round has a recorded plan, or other code has had the run. Broken code must then hold it, and not fail it. */
  readonly isRedrive: boolean
  /** In a round that runs an undo: makes the code for that out of the flow's. */
  readonly codeOfUndo?: (flow: Registration) => Effect.Effect<Registration>
  /** Hands over the running handler, so that a cancel or a shutdown can interrupt it. */
  readonly onCall: (call: HandlerCall, fiber: Fiber.Fiber<unknown, unknown>) => void
}

const quarantine = (reason: QuarantineReason): Next => ({ _tag: "Quarantine", reasons: [reason] })

const yielded: Next = { _tag: "Yield" }

const unsteadyPlan = planChanged(
  "The flow's body builds another plan each time that it is called. Move what it reads, such as the time or a " +
    "random number, into a step."
)

/** This worker knows the flow only from another's plan. Its actions may be on a worker that is not up yet. */
const mayBeElsewhere = ({ env }: Round, { implied }: Registration) => env.cluster.isShared && implied === true

/** A bad deploy must not fail a run. It parks if the missing action may yet be registered, and is held otherwise. */
const holdOnBrokenCode = (round: Round, registration: Registration, isHosted: boolean, broken: BrokenCode): Next => {
  const { message, lacksAction } = broken
  const mayCome = !isHosted || mayBeElsewhere(round, registration)
  if (!lacksAction || !mayCome) return quarantine(planChanged(message))
  parkUnregistered(round, round.history.opening.flow, message)
  return { _tag: "Park", fits: false }
}

const nextAfter = Effect.fnUntraced(function* (
  call: HandlerCall,
  exit: Exit.Exit<unknown, unknown>
): Effect.fn.Return<Next> {
  const { round, instance } = call
  const result = yield* resultOf(instance, exit)
  if (result._tag === "Handoff") return { _tag: "End", ending: handingOff(round, result, call.registration.loadedCode) }
  if (result._tag === "Complete") return { _tag: "End", ending: yield* completing(instance.flow, result.exit) }
  if (!isSuspension(instance, exit)) {
    parkOnFailure(round, result.cause!)
    return { _tag: "Park", fits: true }
  }
  if (!instance.awaiting) parkOnRequest(round, instance)
  // A wait may have been completed or closed from inside the round, after the walk last looked.
  const hasMoved = [...(instance.awaiting ?? [])].some((name) => round.waits.get(name)?.state !== "open")
  return hasMoved ? yielded : { _tag: "Park", fits: true }
})

/** Returns nothing if the body builds another plan than the one that was checked. No step has run in that case. */
const callHandler = Effect.fnUntraced(function* (
  round: Round,
  registration: Registration,
  options: AdvanceOptions
): Effect.fn.Return<Next | undefined> {
  const call = new HandlerCall(round, registration)
  const fiber = call.fork(call.handleInTime(options.startedAt))
  options.onCall(call, fiber)
  const exit = yield* Fiber.await(fiber)
  const cutOff = failsOnDamage(exit) ? undefined : [...round.withItems()].map(cutOffWork).find(Boolean)
  const reason = round.quarantine ?? cutOff
  if (reason) return quarantine(reason)
  if (Exit.isFailure(exit) && Cause.squash(exit.cause) instanceof UncheckedPlan) return undefined
  if (round.isHalted && Exit.isFailure(exit) && Cause.hasInterruptsOnly(exit.cause)) return yielded
  const broken = call.brokenCode(exit)
  if (broken && (options.isRedrive || (broken.lacksAction && mayBeElsewhere(round, registration))))
    return holdOnBrokenCode(round, registration, options.isHosted, broken)
  const { plan } = round.history
  const mayHaveStrayed = plan && Exit.isFailure(exit) && Cause.hasDies(exit.cause) && !failsOnDamage(exit)
  const message = mayHaveStrayed && changedDecision(round, plan)
  if (message) return quarantine(planChanged(message))
  const settled = Effect.catchDefect(nextAfter(call, exit), (defect) =>
    Effect.succeed<Next>({ _tag: "End", ending: dying(defect) })
  )
  return yield* Effect.setContext(settled, call.services)
})

export const advanceRound = Effect.fnUntraced(function* (
  round: Round,
  options: AdvanceOptions
): Effect.fn.Return<Next> {
  const { env, address, stored, history } = round
  const reasons = checkRecord(round)
  if (reasons.length > 0) return { _tag: "Quarantine", reasons }
  closeParks(round)

  const { flow } = history.opening
  const ofFlow =
    env.registry.get(flow) ?? (yield* Effect.promise(() => env.registry.find(flow, address.lease.runNo, env.reader)))
  if (!ofFlow) {
    parkUnregistered(round, flow, `The flow "${flow}" is not registered in this process.`)
    return { _tag: "Park", fits: false }
  }
  const registration = options.codeOfUndo ? yield* options.codeOfUndo(ofFlow) : ofFlow
  const files = round.mode.kind === "drive" && round.mode.files
  const unreachable = files && (yield* Effect.promise(() => env.workspaces.whyUnreachable(files)))
  if (unreachable) {
    parkUnserved(round, unreachable)
    return { _tag: "Park", fits: false }
  }
  if (!round.hasNewCode || !history.plan) {
    // Unchanged code needs no rehearsal, unless its body reads the clock or the like and so builds another plan.
    round.nodes.allowOnly(history.plan?.digest)
    const next = round.isHalted ? yielded : yield* callHandler(round, registration, options)
    if (next) return next
  }
  const rehearsal = yield* rehearse(env, address, stored, registration)
  // A reload has replaced the code meanwhile, and may have closed its Layer.
  if (registration.loadedCode.isRetired) return yielded
  if (rehearsal.broken) return holdOnBrokenCode(round, registration, options.isHosted, rehearsal.broken)
  if (rehearsal.quarantine) return quarantine(rehearsal.quarantine)
  round.nodes.allowOnly(rehearsal.round.nodes.digest)
  return round.isHalted ? yielded : ((yield* callHandler(round, registration, options)) ?? quarantine(unsteadyPlan))
})
