/** A signal that its reader's schema does not accept is set aside, and the step goes on waiting for one that fits. */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type { AnyWithProps } from "../../../flow/DurableDeferred.ts"
import { withStrictSuccess } from "../../../flow/input/strictCodec.ts"
import { setSignalAside } from "../../../store/commands/complete.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { readExit } from "../../values/exits.ts"
import type { Round } from "./Round.ts"
import { detailOf } from "./Waits.ts"

/** Reads a complete `WaitFor/` wait. Gives nothing if it has been set aside. */
export const readSignal = Effect.fnUntraced(function* (
  round: Round,
  wait: WaitState,
  deferred: AnyWithProps
): Effect.fn.Return<Exit.Exit<unknown, unknown> | undefined> {
  let misfit: string | undefined
  const schemas = round.history.opening.strict ? withStrictSuccess(deferred) : deferred
  const exit = yield* readExit(wait.exit!, schemas, (error) => {
    misfit = error.message.slice(0, 2_000)
    return Effect.die(error)
  })
  // One that another step has acted on cannot be taken back.
  const { readers, question } = detailOf(wait)
  if (misfit === undefined || readers || question) return exit
  round.waits.reopen(wait.name, `A signal did not fit, and was set aside. Send it again. ${misfit}`)
  const { mode, address } = round
  if (mode.kind !== "drive") return undefined
  const { lease, ordinal } = address
  yield* Effect.promise(() => mode.writer.command(setSignalAside(lease.runNo, ordinal, wait), { lease }))
  return undefined
})
