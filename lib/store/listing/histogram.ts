/** Durations counted in bins that each span 5%, so that they can be added up and still give percentiles. */

/** The count of each bin that is not empty. */
export type Histogram = Record<number, number>

const ratio = 1.05

export const binOf = (millis: number): number => (millis < 1 ? 0 : 1 + Math.round(Math.log(millis) / Math.log(ratio)))

export const addHistogram = (into: Histogram, other: Histogram): void => {
  for (const bin in other) into[bin] = (into[bin] ?? 0) + other[bin]!
}

/** The least duration that this share of them does not exceed. An empty histogram has none. */
export const percentile = (histogram: Histogram, share: number): number | undefined => {
  let left = share * Object.values(histogram).reduce((total, count) => total + count, 0)
  for (const bin in histogram) {
    left -= histogram[bin]!
    if (left <= 0) return bin === "0" ? 0 : Math.round(ratio ** (Number(bin) - 1))
  }
  return undefined
}
