/** Releases or drops the queue items that a restore has put on hold, and gives their count. */
import * as Effect from "effect/Effect"
import { decideRestoredItems, type ItemsDecision } from "../../store/queue/restoredItems.ts"
import { refusing } from "../values/refusals.ts"
import type { By, WriteParts } from "./transact.ts"

export const makeDecideRestoredItems =
  ({ writer, now }: WriteParts) =>
  (decision: ItemsDecision, queue: string | undefined, by: By) =>
    refusing(Effect.promise(() => writer.command(decideRestoredItems(decision, queue, { ...by, at: now() }))))
