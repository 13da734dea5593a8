/** "Wake now" ends a timer early, and "retry now" ends the backoff of a failed step. */
import * as Effect from "effect/Effect"
import { hasten, type Hastening } from "../../store/commands/hasten.ts"
import { previewHastening, shownOf } from "../analysis/preview/previews.ts"
import type { Environment } from "../runtime/Environment.ts"
import type { By } from "../values/By.ts"
import { refusing } from "../values/refusals.ts"
import { transact, type WriteParts } from "./transact.ts"

export const makeHasten = (parts: WriteParts & Environment) =>
  Effect.fnUntraced(function* (command: Hastening, runId: string, waitId: number, by: By, state?: string) {
    const expected =
      state === undefined
        ? undefined
        : { token: state, shown: shownOf(yield* previewHastening(parts, runId, waitId, command)) }
    yield* transact(parts, by, (stamp) => hasten(command, runId, waitId, stamp, expected))
  }, refusing)
