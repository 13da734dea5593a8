/** "Wake now" ends a timer early, and "retry now" ends the backoff of a failed step. */
import * as Effect from "effect/Effect"
import { completeWaitEarly, type EarlyEnd } from "../../store/commands/completeWaitEarly.ts"
import { previewEarlyEnd, shownOf } from "../analysis/preview/previews.ts"
import type { Environment } from "../runtime/Environment.ts"
import { refusing } from "../values/refusals.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export const makeEndWaitEarly = (parts: WriteParts & Environment) =>
  Effect.fnUntraced(function* (command: EarlyEnd, runId: string, waitId: number, by: By, state?: string) {
    const expected =
      state === undefined
        ? undefined
        : { token: state, shown: shownOf(yield* previewEarlyEnd(parts, runId, waitId, command)) }
    yield* transact(parts, by, (stamp) => completeWaitEarly(command, runId, waitId, stamp, expected))
  }, refusing)
