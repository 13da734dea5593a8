/** A body may write the current time into a question. That changes at every drive, and is no change to what is asked. */
import { revisionOf, type Wording } from "../../../flow/human/wording.ts"

const clockTime = String.raw`\d\d?:\d\d:\d\d`

/** A date as `toISOString`, `toString`, `toUTCString`, `toLocaleString` in US English and `getTime` write it. */
const timestamp = new RegExp(
  [
    String.raw`\d{4}-\d\d-\d\dT${clockTime}(?:\.\d+)?Z`,
    String.raw`\w{3} \w{3} \d\d \d{4} ${clockTime} GMT[+-]\d{4}(?: \([\w ]+\))?`,
    String.raw`\w{3}, \d\d \w{3} \d{4} ${clockTime} GMT`,
    String.raw`\d\d?/\d\d?/\d{4}, ${clockTime}\s[AP]M`,
    String.raw`(?<![\d.])\d{13}(?!\d)`
  ].join("|"),
  "g"
)

const millisOf = (text: string) => (/^\d+$/.test(text) ? Number(text) : Date.parse(text))

/** Keys are sorted, so that the timestamps of two contexts come in the same order. */
const textOf = ({ prompt, context }: Wording) =>
  JSON.stringify([prompt, { context }], (_, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value
  )

/** Whether this process may have read `later` from the clock, where `earlier` was read before. Bodies see the real clock. */
const isLaterReading = (earlier: string, later: string) => {
  const millis = millisOf(later)
  // Most formats leave out the milliseconds.
  const startedAt = performance.timeOrigin - 1_000
  return millisOf(earlier) < millis && startedAt <= millis && millis <= Date.now()
}

/** Whether `now` asks what `shown` did. They may differ only where `now` gives the current time. */
export const isSameWording = (shown: Wording, now: Wording): boolean => {
  if (revisionOf(shown) === revisionOf(now)) return true
  const before = textOf(shown)
  const earlier = before.match(timestamp) ?? []
  let at = 0
  const turnedBack = textOf(now).replace(timestamp, (later) => {
    const first = earlier[at++]
    return first !== undefined && isLaterReading(first, later) ? first : later
  })
  return turnedBack === before
}
