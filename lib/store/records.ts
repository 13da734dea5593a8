/** Parses the JSON of a run's record. Whatever cannot be read here is a `DamagedRecord`, and no other error is. */
import * as Data from "effect/Data"
import * as Predicate from "effect/Predicate"
import type { EntryData, EntryKind, Json, StoredExit, StoredPlan, WaitDetail } from "./entries.ts"

/** A row of a run's record is missing, or holds something that Signalbox never writes. */
export class DamagedRecord extends Data.TaggedError("signalbox/DamagedRecord")<{ readonly message: string }> {}

export const isDamagedRecord = (error: unknown): error is DamagedRecord => error instanceof DamagedRecord

/** Something that the record must have. `what` names it, as the start of a sentence. */
export const required = <A>(found: A | null | undefined, what: string): A => {
  if (found === null || found === undefined) throw new DamagedRecord({ message: `${what} is missing` })
  return found
}

type Check = (value: unknown) => boolean

const { isObject } = Predicate
const listOf = (isItem: Check) => (value: unknown) => Array.isArray(value) && value.every(isItem)
const optional = (check: Check) => (value: unknown) => value === undefined || check(value)
const objectWith = (fields: Readonly<Record<string, Check>>): Check => {
  const checks = Object.entries(fields)
  return (value) => isObject(value) && checks.every(([name, check]) => check(value[name]))
}

// The message does not quote the text, which may hold a secret.
const parse = <A>(text: string | null | undefined, what: string, hasItsForm: Check): A => {
  const stored = required(text, what)
  let value: unknown
  try {
    value = JSON.parse(stored)
  } catch {
    throw new DamagedRecord({ message: `${what} is not JSON` })
  }
  if (!hasItsForm(value)) throw new DamagedRecord({ message: `${what} does not have the form that it was stored in` })
  return value as A
}

const objects = listOf(isObject)

// Every wake parses a whole round, so these check only the structure that readers go into, and not each field.
const entryForms: Partial<Record<EntryKind, Check>> = {
  round: objectWith({ heritage: optional(objectWith({ pins: objects, retired: optional(Array.isArray) })) }),
  plan: objectWith({ digest: Predicate.isString }),
  nodes: listOf(Array.isArray),
  adopted: objectWith({ guarded: objects }),
  carried: objectWith({ nodes: objects, retired: optional(Array.isArray) }),
  loop: objectWith({ id: Predicate.isString, total: Predicate.isNumber }),
  progress: objectWith({ finished: listOf(Array.isArray) }),
  cleanup_lost: objectWith({ steps: objects })
}
const planForm = objectWith({ nodes: objects, edges: listOf(Array.isArray) })
const waitDetailForm = objectWith({ readers: optional(Array.isArray) })

export const parseEntry = <Kind extends EntryKind>(kind: Kind, data: string): EntryData[Kind] =>
  parse(data, "A journal entry", entryForms[kind] ?? isObject)

export const parsePlan = (graph: string | undefined): StoredPlan => parse(graph, "The plan", planForm)

export const parseWaitDetail = (detail: string | null | undefined): WaitDetail =>
  parse(detail ?? "{}", "The detail of a wait", waitDetailForm)

export const parseExit = (exit: string | null | undefined): StoredExit => parse(exit, "A result", isObject)

/** The value of a wait that the engine completes itself, and always with a success. */
export const parseSuccess = <A>(exit: string): A => parse<{ readonly value: A }>(exit, "A result", isObject).value

/** A run's payload, or a step's input. */
export const parseInput = <A = Json>(input: string | null | undefined): A => parse(input, "An input", () => true)
