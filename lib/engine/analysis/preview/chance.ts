/** How sure it is that something happens. */

export const never = 0
/** Only if a step fails, or a question times out. */
export const ifTrouble = 1
/** It depends on a result, or on what comes first. */
export const may = 2
/** As long as there is no trouble. */
export const will = 3

/** `now` is before the run next has to wait, and `ever` is at any time. */
export interface Chance {
  readonly now: number
  readonly ever: number
}

export const chance = (now: number, ever = now): Chance => ({ now, ever })

export const impossible = chance(never)
export const certain = chance(will)

/** Works a chance out for `now`, and again for `ever`. */
export const byHorizon = (grade: (horizon: keyof Chance) => number): Chance => chance(grade("now"), grade("ever"))

export const both = (a: Chance, b: Chance): Chance => byHorizon((at) => Math.min(a[at], b[at]))
export const any = (a: Chance, b: Chance): Chance => byHorizon((at) => Math.max(a[at], b[at]))
export const atMost = (grade: number, a: Chance): Chance => both(chance(grade), a)

/** The same, but not before the run has next waited. */
export const postponed = ({ ever }: Chance): Chance => chance(never, ever)

/** One of the two applies, and it is not known which. */
export const either = (a: Chance, b: Chance): Chance =>
  byHorizon((at) => (a[at] === will && b[at] === will ? will : Math.min(may, Math.max(a[at], b[at]))))

export const atLeast = (count: number, chances: ReadonlyArray<Chance>): Chance =>
  count <= 0 ? certain : byHorizon((at) => chances.map((one) => one[at]).toSorted((a, b) => b - a)[count - 1] ?? never)

/** How a node ends, once the walk has come to it. */
export interface Prospect {
  readonly succeeds: Chance
  readonly fails: Chance
  /** Its result, if that is the same however it comes to succeed. */
  readonly result?: { readonly value: unknown } | undefined
  /** Whether `all` or only `some` of its foreseen failures are defects, which no catch takes. */
  readonly defects?: "all" | "some" | undefined
}

export const giving = (value: unknown): Prospect => ({ succeeds: certain, fails: impossible, result: { value } })

export const prospects = {
  failure: { succeeds: impossible, fails: certain },
  /** It never ends. */
  nothing: { succeeds: impossible, fails: impossible },
  step: { succeeds: certain, fails: chance(ifTrouble) },
  wait: { succeeds: chance(never, will), fails: chance(never, ifTrouble) },
  /** It may end at once, or wait first. */
  either: { succeeds: chance(may, will), fails: chance(ifTrouble) },
  /** Its body meets a failure that is on record, and may catch it. */
  troubled: { succeeds: chance(may), fails: chance(may) },
  /** Its body meets a defect that is on record. */
  doomed: { succeeds: impossible, fails: certain, defects: "all" },
  /** A flow whose plan is not known. */
  unseen: { succeeds: chance(may), fails: chance(may) },
  /** The plan's own code threw. */
  defect: { succeeds: impossible, fails: chance(may) }
} satisfies Record<string, Prospect>

/** The prospect of something that begins only with this chance. */
export const after = (begins: Chance, { succeeds, fails, ...rest }: Prospect): Prospect => ({
  ...rest,
  succeeds: both(begins, succeeds),
  fails: both(begins, fails)
})
