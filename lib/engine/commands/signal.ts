/** Gives a value to a run's `WaitFor` of that name. It never answers a question. */
import * as Effect from "effect/Effect"
import { completionBySignal, signal } from "../../store/commands/complete.ts"
import type { Json } from "../../store/entries.ts"
import type { By } from "../values/By.ts"
import { successText } from "../values/exits.ts"
import { checkName } from "../values/limits.ts"
import { orRefuse } from "../values/refusals.ts"
import type { WriteParts } from "./transact.ts"

export const makeSignal =
  ({ writer, now }: WriteParts) =>
  (runId: string, name: string, value: Json, by: By) =>
    Effect.promise(async () => {
      checkName("The signal's name", `WaitFor/${name}`)
      const given = [runId, name, successText("The signal's value", value), { ...by, at: now() }] as const
      return writer.raw(signal(...given), { completes: completionBySignal(...given) })
    }).pipe(orRefuse)
