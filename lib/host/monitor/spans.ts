/** A trace for each run, with a span for each attempt. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Tracer from "effect/Tracer"
import type { Observer, RunName } from "../../engine/runtime/Observer.ts"
import { sha256 } from "../../plan/digest.ts"
import { stepKindOf } from "../../plan/stepKind.ts"

/** The ids follow from the run, so that its steps meet in one trace across restarts and machines. */
const rootOf = ({ runId, runNo }: RunName) => {
  const digest = sha256(JSON.stringify(["trace", runNo, runId]))
  return Tracer.externalSpan({ traceId: digest.slice(0, 32), spanId: digest.slice(32, 48) })
}

const nanosOf = (millis: number) => BigInt(Math.round(millis * 1000)) * 1000n

const exitOf = (error: string | undefined) =>
  error === undefined ? Exit.void : Exit.fail(Object.assign(new Error(), { name: error }))

export const tracingWith = (tracer: Tracer.Tracer): Observer => {
  const open = (name: string, parent: Tracer.AnySpan, startTime: bigint, attributes: Record<string, unknown>) => {
    const span = tracer.span({
      name,
      parent: Option.some(parent),
      annotations: Context.empty(),
      links: [],
      startTime,
      kind: "internal",
      root: false,
      sampled: parent.sampled
    })
    for (const [key, value] of Object.entries(attributes)) span.attribute(`signalbox.${key}`, value)
    return span
  }
  const close = (span: Tracer.Span, endTime: bigint, error: string | undefined) => {
    if (error !== undefined) span.attribute("error.type", error)
    span.end(endTime, exitOf(error))
  }

  return {
    attempt: (name, services) => {
      const { runId, flow, round, action, tier, key, attempt, isNested, isReentry } = name
      const clock = Context.get(services, Clock.Clock)
      const parent = (isNested && Context.getOrUndefined(services, Tracer.ParentSpan)) || rootOf(name)
      const span = open(action, parent, clock.currentTimeNanosUnsafe(), {
        "run.id": runId,
        flow,
        round,
        "step.key": key,
        "step.tier": tier,
        "step.attempt": attempt
      })
      return {
        // Only steps get the tracer. The API's spans would hold addresses, and sign-in links are addresses.
        services: services.pipe(Context.add(Tracer.Tracer, tracer), Context.add(Tracer.ParentSpan, span)),
        end: ({ result, error }) => {
          // A sleep or a question is entered at every wake of its run, only to go on waiting.
          if (result === "unfinished" && isReentry && stepKindOf(action) !== "user") return
          span.attribute("signalbox.step.result", result)
          close(span, clock.currentTimeNanosUnsafe(), error)
        }
      }
    },
    runEnded: (run) => {
      const { runId, flow, status, fault, startedAt, finishedAt } = run
      const root = rootOf(run)
      const span = open(flow, root, nanosOf(startedAt), { "run.id": runId, flow, "run.status": status })
      // A tracer takes no ids. This span has been sampled as its steps were, and now becomes the parent that they name.
      Object.defineProperties(span, {
        traceId: { value: root.traceId },
        spanId: { value: root.spanId },
        parent: { value: Option.none() }
      })
      close(span, nanosOf(finishedAt), status === "failed" ? (fault ?? "Failure") : undefined)
    }
  }
}
