/** Runs a flow's handler once over a round. */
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
import { holdOnStaleAnswer } from "../questions/staleAnswers.ts"
import type { Registration } from "../code/Registry.ts"
import { passedBy } from "./carried.ts"
import { handlerOf, scopeFor } from "./cleanups.ts"
import { watchRaces } from "../races/raceSides.ts"
import { CurrentRound, type Round } from "./Round.ts"

/** Once for each registration, so that no step pays for it. */
const watched = memoize(watchRaces<never>)

export class Pass {
  readonly instance: Instance
  readonly services: Context.Context<FlowInstance>

  constructor(
    readonly round: Round,
    readonly registration: Registration
  ) {
    const { executionId, address, history, env } = round
    const { deadline: lineageDeadline, capabilityCeilings } = history.opening
    const identity = {
      executionId,
      lineageId: address.runId,
      flow: registration.flow,
      lineageDeadline,
      capabilityCeilings
    }
    this.instance = new FreshInstance(identity, () => scopeFor(round, handlerOf(round)))
    registration.edition.scopes.add(round.scope)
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
    return Effect.onExitPrimitive(handled, () => {
      this.#checkHandoff()
      return undefined
    })
  }

  #checkHandoff(): void {
    const { handoff } = this.instance
    const finding = handoff && passedBy(this.round, handoff.flow)
    if (finding) this.round.halt(finding)
    else if (handoff) holdOnStaleAnswer(this.round, handoff.flow)
  }

  /** A lineage has the deadline of its first flow, counted from `startedAtMs`. */
  handleInTime(startedAtMs: number): Effect.Effect<unknown, unknown> {
    const { flow } = this.registration
    const deadline = this.round.address.ordinal === 0 ? flow.deadline : undefined
    if (!deadline && !this.instance.lineageDeadline) return this.handle()
    // The engine's own services are beneath every registration.
    return Deadline.bound({ flowName: flow._tag, deadline, startedAtMs })(this.handle()) as Effect.Effect<
      unknown,
      unknown
    >
  }

  fork(effect: Effect.Effect<unknown, unknown>) {
    return Effect.runForkWith(this.services)(effect)
  }

  /** What is wrong with the code itself, if that and not the flow's own course is why the pass failed. */
  brokenCode(
    exit: Exit.Exit<unknown, unknown>
  ): { readonly message: string; readonly lacksAction: boolean } | undefined {
    if (Exit.isSuccess(exit) || Cause.hasInterruptsOnly(exit.cause)) return undefined
    const error = Cause.squash(exit.cause)
    // A child's refusal is on record, and no deploy can mend it.
    if (error instanceof InterpreterError && Cause.hasFails(exit.cause) && !isRecorded(error)) {
      return { message: error.message, lacksAction: error.code === "unresolved_action" }
    }
    const hasNoPlan = this.registration.discover !== undefined && !this.round.nodes.plan
    if (!hasNoPlan || error instanceof DeadlineExceeded) return undefined
    return {
      message: `The flow's plan can no longer be built: ${this.round.passwords.hide(describe(error))}`,
      lacksAction: false
    }
  }
}
