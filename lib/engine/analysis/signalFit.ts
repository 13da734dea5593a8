/** Checks a signal, before it is recorded, against the schemas that its run's plan would decode it with. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { decodeJson } from "../../flow/codec.ts"
import type { GraphNode } from "../../flow/graph/model.ts"
import { misfitOf, schemaAfter } from "../../flow/input/expectedSignal.ts"
import { ReadsLeniently } from "../../flow/input/lenient.ts"
import * as WaitFor from "../../flow/WaitFor.ts"
import { resolve } from "../../plan/template.ts"
import { hasEnded, type Json } from "../../store/entries.ts"
import { findWait } from "../../store/queries/answers.ts"
import type { Reader } from "../../store/Reader.ts"
import type { Registry } from "../runtime/code/Registry.ts"
import { detailOf } from "../runtime/round/Waits.ts"

/** A node whose name is a step's result, or that goes by a token, may turn out to wait for any signal. */
const mayWaitFor = (name: string, { ast, input }: GraphNode) => {
  if (ast._tag !== "ActionCall" || ast.action.name !== WaitFor.tag) return false
  const payload = input?.references.length === 0 ? resolve(input, () => undefined) : undefined
  return !Predicate.hasProperty(payload, "name") || payload.name === name
}

/** Says why no step that waits for this signal would accept the value. Gives nothing if one might. */
export const findSignalMisfit = Effect.fnUntraced(
  function* (reader: Reader, registry: Registry, runId: string, name: string, value: Json) {
    const run = yield* Effect.promise(() => reader.run({ id: runId }))
    if (!run || hasEnded(run.status)) return undefined
    const opening = yield* Effect.promise(() => reader.opening(run.no, run.round))
    const wait = yield* Effect.promise(() => findWait(reader.client, run.no, run.round, WaitFor.deferred(name).name))
    const registration = registry.get(opening.flow)
    if (!registration?.build || wait?.state === "done") return undefined
    const { flow, build } = registration
    const waiter = wait?.state === "open" ? detailOf(wait).node : undefined

    const check = Effect.map(decodeJson(flow.payloadSchema, JSON.parse(opening.payload)), (payload) => {
      const misfits = build(payload, opening.capabilityCeilings)
        .nodes.filter((node) => (waiter === undefined || node.id === waiter) && mayWaitFor(name, node))
        .map(schemaAfter)
        .map((schema) => schema && misfitOf(schema, value))
      return misfits.includes(undefined) ? undefined : misfits[0]
    })
    return yield* check.pipe(
      Effect.provideService(ReadsLeniently, !opening.strict),
      Effect.setContext(registry.servicesOf(registration))
    )
  },
  // Code that no longer builds the run's plan must not keep a signal out. The step checks it again when it reads it.
  Effect.catchCause(() => Effect.undefined)
)
