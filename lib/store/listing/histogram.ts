/** Durations counted in bins that each span 5%, so that they can be added up and still give percentiles. */

/** The count of each bin, up to the last that is not empty. */
export type Histogram = Array<number>

const ratio = 1.05

const addTo = (histogram: Histogram, bin: number, count: number) => {
  while (histogram.length <= bin) histogram.push(0)
  histogram[bin]! += count
}

export const addDuration = (histogram: Histogram, millis: number): void =>
  addTo(histogram, millis < 1 ? 0 : 1 + Math.round(Math.log(millis) / Math.log(ratio)), 1)

export const addHistogram = (into: Histogram, other: Histogram): void =>
  other.forEach((count, bin) => addTo(into, bin, count))

/** The least duration that this share of them does not exceed. An empty histogram has none. */
export const percentile = (histogram: Histogram, share: number): number | undefined => {
  let left = share * histogram.reduce((total, count) => total + count, 0)
  const bin = histogram.findIndex((count) => (left -= count) <= 0)
  if (bin === -1) return undefined
  return bin === 0 ? 0 : Math.round(ratio ** (bin - 1))
}
