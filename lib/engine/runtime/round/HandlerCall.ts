/** One call of a flow's handler on a round. Recorded steps return their outcomes, and new ones are dispatched. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { memoize } from "effect/Function"
import { decodeJson } from "../../../flow/codec.ts"
import * as Deadline from "../../../flow/Deadline.ts"
import { DeadlineExceeded } from "../../../flow/Flow/errors.ts"
import { FlowInstance } from "../../../flow/FlowRuntime/instance.ts"
import { ReadsLeniently } from "../../../flow/input/lenient.ts"
import { InterpreterError } from "../../../flow/interpreter/errors.ts"
import { FreshInstance, type Instance } from "../../../flow/strand.ts"
import { parseInput } from "../../../store/records.ts"
import { describe } from "../../values/defects.ts"
import { isRecorded } from "../../values/exits.ts"
import type { Registration } from "../code/Registry.ts"
import { holdOnStaleAnswer } from "../questions/staleAnswers.ts"
import { watchRaces } from "../races/raceSides.ts"
import { skippedCarriedStep } from "./carried.ts"
import { handlerOf, scopeFor } from "./cleanups.ts"
import { CurrentRound, type Round } from "./Round.ts"

/** Once for each registration, so that no step pays for it. */
const watched = memoize(watchRaces<never>)

export interface BrokenCode {
  readonly message: string
  readonly lacksAction: boolean
}

export class HandlerCall {
  readonly instance: Instance
  readonly services: Context.Context<FlowInstance>

  constructor(
    readonly round: Round,
    readonly registration: Registration
  ) {
    const { executionId, address, history, env } = round
    const { deadline: lineageDeadline, capabilityCeilings } = history.opening
    const { flow } = registration
    const identity = { executionId, lineageId: address.runId, flow, lineageDeadline, capabilityCeilings }
    this.instance = new FreshInstance(identity, () => scopeFor(round, handlerOf(round)))
    registration.loadedCode.scopes.add(round.scope)
    const services = watched(env.registry.servicesOf(registration)).pipe(
      Context.add(FlowInstance, this.instance),
      Context.add(CurrentRound, round)
    )
    this.services = history.opening.strict ? services : Context.add(services, ReadsLeniently, true)
  }

  /** The handler, without the run's deadline. It is a defect if the payload does not decode. */
  handle(): Effect.Effect<unknown, unknown> {
    const { flow, handler } = this.registration
    const { history, executionId } = this.round
    const payload = Effect.catch(
      Effect.suspend(() => decodeJson(flow.payloadSchema, parseInput(history.payload))),
      ({ message }) =>
        Effect.die(new TypeError(`The run's payload does not fit the schema of "${flow._tag}": ${message}`))
    )
    const handled = Effect.scoped(Effect.flatMap(payload, (decoded) => handler(decoded, executionId)))
    return Effect.onExitPrimitive(handled, () => this.#checkHandoff())
  }

  #checkHandoff(): undefined {
    const { handoff } = this.instance
    const reason = handoff && skippedCarriedStep(this.round, handoff.flow)
    if (reason) this.round.halt(reason)
    else if (handoff) holdOnStaleAnswer(this.round, handoff.flow)
  }

  /** The deadline of a run's first flow holds for all of its rounds, and counts from `startedAtMs`. */
  handleInTime(startedAtMs: number): Effect.Effect<unknown, unknown> {
    const { flow } = this.registration
    const deadline = this.round.address.ordinal === 0 ? flow.deadline : undefined
    if (!deadline && !this.instance.lineageDeadline) return this.handle()
    // The cast is safe, because every registration has the engine's own services.
    const bounded = Deadline.bound({ flowName: flow._tag, deadline, startedAtMs })(this.handle())
    return bounded as Effect.Effect<unknown, unknown>
  }

  fork(effect: Effect.Effect<unknown, unknown>) {
    return Effect.runForkWith(this.services)(effect)
  }

  /** Tells a failure of the loaded code, such as a missing action or a body that throws, from one of the flow. */
  brokenCode(exit: Exit.Exit<unknown, unknown>): BrokenCode | undefined {
    if (Exit.isSuccess(exit) || Cause.hasInterruptsOnly(exit.cause)) return undefined
    const error = Cause.squash(exit.cause)
    // An error replayed from a child's record says nothing about the code that is loaded now.
    if (error instanceof InterpreterError && Cause.hasFails(exit.cause) && !isRecorded(error)) {
      return { message: error.message, lacksAction: error.code === "unresolved_action" }
    }
    const hasNoPlan = this.registration.discover !== undefined && !this.round.nodes.plan
    if (!hasNoPlan || error instanceof DeadlineExceeded) return undefined
    const message = `The flow's plan can no longer be built: ${this.round.passwords.hide(describe(error))}`
    return { message, lacksAction: false }
  }
}
