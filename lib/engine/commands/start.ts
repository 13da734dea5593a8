/** Starts a run, or joins the one that its id or key already names. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { CurrentExecutionIds, fresh, keyedId } from "../../flow/Flow/executionIds.ts"
import type { Json } from "../../store/entries.ts"
import { decodePayload, requireFlow } from "../analysis/planPreview.ts"
import { admit, type AdmitParts } from "../runtime/admission/admit.ts"
import { checkId } from "../values/limits.ts"
import { invalid, Refusal, refusing } from "../values/refusals.ts"
import type { By } from "./transact.ts"

export interface StartRequest {
  readonly flow: string
  /** The JSON form of the payload. */
  readonly payload: Json
  readonly id?: string | undefined
  readonly key?: string | undefined
  /** Password answers that were copied into the payload from an earlier run. */
  readonly passwords?: ReadonlyArray<string> | undefined
  /** Stands in for a fresh id, so that a request which is sent again gives the same run. */
  readonly requestId?: string | undefined
}

/** Once the run is durable, gives its id, and whether the id or key named a run that `existed` already. */
export const makeStart = (parts: AdmitParts) =>
  Effect.fnUntraced(function* (request: StartRequest, by: By) {
    const registration = yield* requireFlow(parts.registry, request.flow)
    if (request.id !== undefined && request.key !== undefined) {
      return yield* new Refusal({ kind: "malformed", code: "id_and_key", message: "Give an id or a key, not both." })
    }
    if (request.key !== undefined) checkId("The key", request.key)
    if (request.requestId !== undefined) checkId("The request id", request.requestId)
    const { flow } = registration
    const admitted = Effect.gen(function* () {
      const payload = yield* decodePayload(flow, request.payload)
      const key = request.id === undefined ? (request.key ?? flow.idempotencyKey?.(payload)) : undefined
      const ids = yield* CurrentExecutionIds
      const seed = key ?? (ids === fresh && request.requestId ? `request/${request.requestId}` : undefined)
      const executionId = request.id ?? (seed === undefined ? yield* ids.mint(flow, payload) : keyedId(flow._tag, seed))
      const hasThrowawayId = ids === fresh && (request.id ?? seed) === undefined
      const run = yield* admit(
        parts,
        flow,
        { executionId, payload, key, hasThrowawayId },
        { ...by, passwords: request.passwords }
      )
      return { id: executionId, existed: !run?.isNew && (request.id ?? key) !== undefined }
    })
    return yield* Effect.mapError(Effect.setContext(admitted, parts.registry.servicesOf(registration)), (error) =>
      Schema.isSchemaError(error)
        ? invalid("payload_invalid", `The payload does not fit the flow: ${error.message.slice(0, 2_000)}`)
        : new Refusal({
            kind: "conflict",
            code: error.pruned ? "run_pruned" : error.code,
            message: `${error.message}.`
          })
    )
  }, refusing)
