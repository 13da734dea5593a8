/** A body may write the current time or random text into a question. That is no change to what is asked. */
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

const wholeTimestamp = new RegExp(`^(?:${timestamp.source})$`)

/** Whether this process may have read a text from the clock. Bodies see the real clock. */
export const isCurrentTime = (text: string): boolean =>
  // Most formats leave out the milliseconds.
  wholeTimestamp.test(text) && performance.timeOrigin - 1_000 <= millisOf(text) && millisOf(text) <= Date.now()

/** The words of a question and what lies between them, with each current time put back to what `shown` has there. */
const wordsOf = (wording: Wording, shown: Wording) => {
  const earlier = textOf(shown).match(timestamp) ?? []
  let at = 0
  const text = textOf(wording).replace(timestamp, (later) => {
    const first = earlier[at++]
    return first !== undefined && millisOf(first) < millisOf(later) && isCurrentTime(later) ? first : later
  })
  return text.split(/([\w-]+)/)
}

/**
 * Whether `now` asks what `shown` did. They may differ where `now` gives the current time, and in words that a second
 * build of the same code gives differently again. An amount from the environment is the same in both, and so counts.
 */
export const isSameWording = (shown: Wording, now: Wording, buildAgain: () => Wording | undefined): boolean => {
  if (revisionOf(shown) === revisionOf(now)) return true
  const [before, first] = [wordsOf(shown, shown), wordsOf(now, shown)]
  if (before.join("") === first.join("")) return true
  const again = buildAgain()
  const second = again ? wordsOf(again, shown) : []
  if (before.length !== first.length || second.length !== first.length) return false
  return first.every((word, at) => word === before[at] || word !== second[at])
}
