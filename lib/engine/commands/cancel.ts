/** Cancels a run. Flows and programs can do so too, so the work is in `runtime/cancel.ts`. */
import * as Effect from "effect/Effect"
import { type CancelParts, cancelRun } from "../runtime/cancel.ts"
import { orRefuse } from "../values/refusals.ts"
import type { By, WriteParts } from "./transact.ts"

export const makeCancel = (parts: WriteParts & CancelParts) => (runId: string, by: By) =>
  orRefuse(Effect.orDie(Effect.suspend(() => cancelRun(parts, runId, { ...by, at: parts.now() }))))
