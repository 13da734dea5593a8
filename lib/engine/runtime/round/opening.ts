/** The first entry of a round. */
import type { EntryData } from "../../../store/entries.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { NewEntry } from "../../../store/write/changes.ts"

/** `flow` comes first in the data, where the store looks for it. */
export const openingEntry = (
  round: number,
  at: number,
  { flow, ...rest }: EntryData["round"],
  payload: string
): NewEntry => ({
  round,
  seq: 0,
  kind: "round",
  at,
  data: JSON.stringify({ flow, ...rest }),
  input: payload
})

/** A round of which nothing is recorded but its opening. */
export const freshRound = (opening: NewEntry): StoredRound => ({
  rows: [opening],
  plans: new Map(),
  waits: [],
  childExits: new Map()
})
