/** Gives a value to a run's `WaitFor` of that name, unless its plan could not decode it. It never answers a question. */
import * as Effect from "effect/Effect"
import { completionBySignal, signal } from "../../store/commands/complete.ts"
import type { Json } from "../../store/entries.ts"
import { findSignalMisfit } from "../analysis/signalFit.ts"
import type { Environment } from "../runtime/Environment.ts"
import { successText } from "../values/exits.ts"
import { checkName } from "../values/limits.ts"
import { invalid, orRefuse } from "../values/refusals.ts"
import type { By, WriteParts } from "./transact.ts"

export const makeSignal =
  ({ writer, now, reader, registry }: WriteParts & Pick<Environment, "reader" | "registry">) =>
  (runId: string, name: string, value: Json, by: By) =>
    Effect.gen(function* () {
      checkName("The signal's name", `WaitFor/${name}`)
      const exit = successText("The signal's value", value)
      const misfit = yield* findSignalMisfit(reader, registry, runId, name, value)
      if (misfit !== undefined) return yield* invalid("signal_invalid", `The signal does not fit the flow: ${misfit}`)
      const given = [runId, name, exit, { ...by, at: now() }] as const
      return yield* Effect.promise(() => writer.raw(signal(...given), { completes: completionBySignal(...given) }))
    }).pipe(orRefuse)
