import { expect, test } from "vitest"
import { addDuration, addHistogram, percentile } from "./histogram.ts"

test.each([1, 1_000, 86_400_000])("percentiles of added histograms are true to 3%% in steps of %i ms", (unit) => {
  const [even, odd] = [[], []]
  for (let n = 1; n <= 1_000; n++) addDuration(n % 2 === 0 ? even : odd, n * unit)
  addHistogram(even, odd)
  for (const share of [0.5, 0.95])
    expect(Math.abs(percentile(even, share) / (1_000 * share * unit) - 1)).toBeLessThan(0.03)
})

test("nothing has no percentile, and a clock that went back counts as no time", () => {
  const histogram = []
  expect(percentile(histogram, 0.5)).toBeUndefined()
  addDuration(histogram, -5)
  expect(percentile(histogram, 0.5)).toBe(0)
})
