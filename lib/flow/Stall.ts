/** Tells a loop of rounds when it has stopped making progress. Its state is plain data, carried in the payload. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { canonicalJson, digestJson, sha256 } from "../plan/digest.ts"

/** What the loop means to do about a stall. Acting on it is the loop's own job. */
export const On = Schema.Literals(["stop", "park", "escalate"])
export type On = typeof On.Type

/** The things that can stay the same, in order of precedence. */
export const Signal = Schema.Literals(["tree", "checks", "output"])
export type Signal = typeof Signal.Type

/** How many equal rounds in a row make a stall, and what to do then. */
export const Policy = Schema.Struct({ rounds: Schema.Int.check(Schema.isGreaterThanOrEqualTo(2)), on: On })
export type Policy = typeof Policy.Type

/** What `policy` takes. */
export interface Options {
  readonly rounds: number
  readonly on?: On | undefined
}

const Streak = Schema.NullOr(Schema.Struct({ key: Schema.String, rounds: Schema.Int }))

/** For each signal, its last value and how many rounds it has held. */
export const State = Schema.Struct({ tree: Streak, checks: Streak, output: Streak })
export type State = typeof State.Type

/** The verdict that a signal has held for too long. */
export const Stalled = Schema.TaggedStruct("Stalled", { signal: Signal, rounds: Schema.Int, on: On })
export type Stalled = typeof Stalled.Type

/** What one round saw. A signal that it leaves out starts its count again. */
export interface Observation {
  /** A fingerprint of the files. */
  readonly tree?: string | undefined
  /** The ids of the failing checks, in any order. None failing is no stall. */
  readonly checks?: ReadonlyArray<string> | undefined
  /** Compared as canonical JSON, and not at all if it has no such form. */
  readonly output?: unknown
}

/** A policy, which stops by default. Throws a RangeError for fewer than two rounds or an unknown `on`. */
export const policy = ({ rounds, on = "stop" }: Options): Policy => {
  if (!Number.isSafeInteger(rounds) || rounds < 2) {
    throw new RangeError(`Stall.policy: rounds must be a whole number of at least two, not ${rounds}`)
  }
  if (!On.literals.includes(on)) throw new RangeError(`Stall.policy: on must be one of ${On.literals.join(", ")}`)
  return { rounds, on }
}

/** The state before the first round. */
export const initial: State = Object.freeze({ tree: null, checks: null, output: null })

const outputKey = Option.liftThrowable((output: unknown) => sha256(canonicalJson(output)))

const extend = (streak: typeof Streak.Type, key: string | undefined): typeof Streak.Type =>
  key === undefined ? null : { key, rounds: streak?.key === key ? streak.rounds + 1 : 1 }

/** Adds one round to the state, and gives a verdict once a signal has held for the policy's number of rounds. */
export const observe = (
  { rounds: limit, on }: Policy,
  previous: State,
  { tree, checks, output }: Observation
): { readonly state: State; readonly stalled: Stalled | undefined } => {
  const state: State = {
    tree: extend(previous.tree, tree),
    checks: extend(previous.checks, checks?.length ? digestJson([...new Set(checks)].toSorted()) : undefined),
    output: extend(previous.output, Option.getOrUndefined(outputKey(output)))
  }
  for (const signal of Signal.literals) {
    const rounds = state[signal]?.rounds ?? 0
    if (rounds >= limit) return { state, stalled: { _tag: "Stalled", signal, rounds, on } }
  }
  return { state, stalled: undefined }
}
