/** The runs that a retry may do over again: the run itself from one round on, its children, and theirs. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../../store/entries.ts"
import { mostEntries, readRelatedRuns } from "../../../store/queries/retry.ts"
import { Refusal } from "../../values/Refusal.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { conflict } from "./source.ts"

export const mostRuns = 5_000

export const tooLarge = (what: string): Refusal =>
  new Refusal({ kind: "too_large", code: "retry_too_large", message: `A retry can take in at most ${what}.` })

/** `kept` are the children whose results the retry keeps. They are not read, since nothing in them runs again. */
export const readFamily = Effect.fnUntraced(function* (
  env: Environment,
  runNo: number,
  firstRound: number,
  kept: ReadonlySet<number | undefined>
) {
  const reach = { firstRound, without: kept, mostRuns: mostRuns + 1 }
  const family = yield* Effect.promise(() => readRelatedRuns(env.reader.client, [runNo], reach))
  if (family === "runs") return yield* tooLarge(`${mostRuns.toLocaleString("en")} child runs`)
  if (family === "entries") {
    return yield* tooLarge(`${mostEntries.toLocaleString("en")} journal entries, with those of its children`)
  }
  const ending = [...family.values()].find(({ run }) => run.cancelRequestedAt !== null && !hasEnded(run.status))
  if (!ending) return family
  return yield* conflict(
    "not_settled",
    `The child run ${JSON.stringify(ending.run.id)} is still being cancelled. Try again when it has ended.`
  )
})
