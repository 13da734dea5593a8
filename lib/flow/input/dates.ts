/** Dates and times that can be read in only one way. `new Date` guesses at the others, and rolls 30 February over. */

const date = String.raw`(\d{4}|[+-]\d{6})-(\d\d)-(\d\d)`
const hour = String.raw`(?:[01]\d|2[0-3])`
const seconds = String.raw`:[0-5]\d(?:\.\d+)?`

const startsWithDate = new RegExp(`^${date}`)
const rfc3339 = new RegExp(String.raw`^\d{4}-\d\d-\d\dT${hour}:[0-5]\d${seconds}(?:Z|[+-]${hour}:[0-5]\d)$`, "i")
const iso8601 = new RegExp(String.raw`^${date}(?:T${hour}:[0-5]\d(?:${seconds})?(?:Z|[+-]${hour}:?[0-5]\d))?$`, "i")

const dayExists = (text: string): boolean => {
  const [year = NaN, month = NaN, day = NaN] = startsWithDate.exec(text)?.slice(1).map(Number) ?? []
  const made = new Date(0)
  made.setUTCFullYear(year, month - 1, day)
  return made.getUTCMonth() === month - 1 && made.getUTCDate() === day
}

/** A day of the calendar, as `2027-03-04`. */
export const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text) && dayExists(text)

/** A time of RFC 3339, which has seconds and a zone. A leap second is refused, since a `Date` cannot hold it. */
export const isDateTime = (text: string): boolean => rfc3339.test(text) && dayExists(text)

/** Databases and Python write a space for the `T`. `Date` guesses at the century of an early year in that form. */
const withT = (text: string) => text.replace(/^([1-9]\d{3}-\d\d-\d\d) /, "$1T")

/** As in `Thu, 04 Mar 2027 10:00:00 GMT`. */
const isHttpDate = (text: string) => text.endsWith(" GMT") && new Date(text).toUTCString() === text

/** A day, which means its start in UTC, or a time with its zone. */
export const isInstant = (text: string): boolean => (iso8601.test(withT(text)) && dayExists(text)) || isHttpDate(text)
