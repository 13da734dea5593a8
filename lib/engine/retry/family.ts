/** The runs that a retry may do over again: the run itself from one round on, its children, and theirs. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../store/entries.ts"
import { type Kin, KinReader } from "../../store/queries/retry.ts"
import { Refusal } from "../Control.ts"
import type { Core } from "../Core.ts"
import { conflict } from "./source.ts"

export const mostRuns = 5_000
const mostEntries = 200_000

export type Family = ReadonlyMap<number, Kin>

export const tooLarge = (what: string): Refusal =>
  new Refusal({ kind: "too_large", code: "retry_too_large", message: `A retry can take in at most ${what}.` })

/** The numbers of the runs that it awaited or started. Of the rounds that were not read, only the latter. */
export const offspringOf = ({ awaited, children, rounds }: Kin): ReadonlyArray<number> => [
  ...awaited.map(({ childNo }) => childNo!),
  ...children.filter(({ attached, parentRound }) => !attached || rounds.has(parentRound!)).map(({ no }) => no)
]

/** `kept` are children that the retry points at, so nothing in them is done again. */
export const readFamily = Effect.fnUntraced(function* (
  core: Core,
  runNo: number,
  firstRound: number,
  kept: ReadonlySet<number | undefined>
) {
  const reader = new KinReader(core.reader.client, mostEntries)
  const family = new Map<number, Kin>()
  const asked = new Set([runNo])
  for (let level = [runNo]; level.length > 0;) {
    const read = yield* Effect.promise(() => reader.read(level, family.size === 0 ? firstRound : 0))
    if (!read) return yield* tooLarge(`${mostEntries.toLocaleString("en")} journal entries, with those of its children`)
    level = []
    for (const kin of read) {
      family.set(kin.run.no, kin)
      for (const no of [...offspringOf(kin), ...(kin.retry ? [kin.retry.runNo] : [])]) {
        if (!asked.has(no) && !kept.has(no)) level.push(no)
        asked.add(no)
      }
    }
    if (family.size + level.length > mostRuns + 1) return yield* tooLarge(`${mostRuns.toLocaleString("en")} child runs`)
  }
  const ending = [...family.values()].find(({ run }) => run.cancelRequestedAt !== null && !hasEnded(run.status))
  if (!ending) return family as Family
  return yield* conflict(
    "not_settled",
    `The child run ${JSON.stringify(ending.run.id)} is still being cancelled. Try again when it has ended.`
  )
})
