/** A time axis on which a step of milliseconds and a wait of days can both be seen. */

export interface Scale {
  readonly origin: number
  /** Where one of the scale's moments lies, from 0 to 1. */
  readonly at: (moment: number) => number
  /** Moments far enough apart to be labelled. */
  readonly ticks: ReadonlyArray<number>
  /** The stretches that are drawn far shorter than they were. */
  readonly squeezed: ReadonlyArray<readonly [from: number, to: number]>
}

const tickSpacing = 0.17
const squeezedFromMs = 10_000

/** Unless the scale is `linear`, the stretch between two neighbouring moments is as wide as the log of its length. */
export const scaleOf = (moments: ReadonlyArray<number>, linear: boolean): Scale => {
  const sorted = [...new Set(moments)].toSorted((a, b) => a - b)
  const origin = sorted[0] ?? 0
  const stretches = sorted.slice(1).map((to, index) => [sorted[index]!, to] as const)
  const offsets = new Map([[origin, 0]])
  let total = 0
  for (const [from, to] of stretches) offsets.set(to, (total += linear ? to - from : Math.log1p(to - from)))
  const at = (moment: number) => offsets.get(moment)! / (total || 1)

  const ticks = [origin]
  for (const moment of sorted) {
    if (at(moment) - at(ticks.at(-1)!) >= tickSpacing && at(moment) <= 1 - 1.5 * tickSpacing) ticks.push(moment)
  }
  if (total > 0) ticks.push(sorted.at(-1)!)
  return { origin, at, ticks, squeezed: linear ? [] : stretches.filter(([from, to]) => to - from >= squeezedFromMs) }
}

export const percent = (share: number) => `${share * 100}%`
