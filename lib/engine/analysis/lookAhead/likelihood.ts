/** How sure it is that something happens, in four grades. A higher grade is surer. */

export const never = 0
/** Only if a step fails, or a question times out. */
export const ifTrouble = 1
/** It depends on a result, or on what comes first. */
export const may = 2
/** As long as no step fails and no question times out. */
export const will = 3

/** Two grades: `now` is before the run next has to wait, and `ever` is at any time. */
export interface Likelihood {
  readonly now: number
  readonly ever: number
}

export const likelihood = (now: number, ever = now): Likelihood => ({ now, ever })

export const impossible = likelihood(never)
export const certain = likelihood(will)

/** Works a grade out for `now`, and again for `ever`. */
export const nowAndEver = (grade: (when: keyof Likelihood) => number) => likelihood(grade("now"), grade("ever"))

export const both = (a: Likelihood, b: Likelihood) => nowAndEver((when) => Math.min(a[when], b[when]))
export const any = (a: Likelihood, b: Likelihood) => nowAndEver((when) => Math.max(a[when], b[when]))
export const atMost = (grade: number, a: Likelihood) => both(likelihood(grade), a)

/** The same, but not before the run has next waited. */
export const postponed = ({ ever }: Likelihood) => likelihood(never, ever)

/** One of the two applies, and it is not known which. */
export const either = (a: Likelihood, b: Likelihood) => any(both(a, b), atMost(may, any(a, b)))

/** That `count` of these things happen, or more. */
export const atLeast = (count: number, all: ReadonlyArray<Likelihood>) =>
  count <= 0 ? certain : nowAndEver((when) => all.map((one) => one[when]).toSorted((a, b) => b - a)[count - 1] ?? never)
