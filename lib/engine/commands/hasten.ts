/** "Wake now" ends a timer early, and "retry now" ends the backoff of a failed step. */
import * as Effect from "effect/Effect"
import type { Stamp } from "../../store/commands/audit.ts"
import { hasten, type Hastening } from "../../store/commands/hasten.ts"
import { previewHastening, shownOf } from "../analysis/preview/previews.ts"
import type { CommandParts } from "./CommandParts.ts"
import { orRefuse } from "../values/refusals.ts"

export const hastenWait = Effect.fnUntraced(function* (
  core: CommandParts,
  { command, runId, waitId }: { readonly command: Hastening; readonly runId: string; readonly waitId: number },
  stamp: () => Stamp,
  token?: string
) {
  const expected =
    token === undefined ? undefined : { token, shown: shownOf(yield* previewHastening(core, runId, waitId, command)) }
  return yield* Effect.promise(() => core.writer.command(hasten(command, runId, waitId, stamp(), expected)))
}, orRefuse)
