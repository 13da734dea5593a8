/** The formats of JSON Schema that are checked in an answer. Any other only picks a control. */
import { isDate, isDateTime } from "./dates.ts"

const word = String.raw`[\w!#$%&'*+/=?^\x60{|}~-]+`
const quoted = String.raw`"(?:[ !#-\[\]-~]|\\[ -~])*"`
const label = String.raw`[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?`
const literal = String.raw`\[(?:\d{1,3}(?:\.\d{1,3}){3}|IPv6:[\da-f:.]+)\]`
/** A mailbox of RFC 5321. */
const email = new RegExp(String.raw`^(?:${word}(?:\.${word})*|${quoted})@(?:${label}(?:\.${label})*|${literal})$`, "i")

/** The characters of RFC 3986, after a scheme. `URL` alone would mend spaces and backslashes without a word. */
const uri = /^[a-z][a-z\d+.-]*:(?:[\w.~:/?#[\]@!$&'()*+,;=-]|%[\da-f]{2})*$/i

interface Format {
  readonly words: string
  readonly example: string
  readonly fits: (text: string) => boolean
}

const formats = new Map<string | undefined, Format>([
  ["date", { words: "a date that exists, as year-month-day", example: "2027-03-24", fits: isDate }],
  ["date-time", { words: "a date and time with its zone", example: "2027-03-24T09:30:00+01:00", fits: isDateTime }],
  [
    "email",
    { words: "an email address", example: "ada@example.com", fits: (text) => text.length <= 254 && email.test(text) }
  ],
  [
    "uri",
    {
      words: "a whole address",
      example: "https://example.com/page",
      fits: (text) => uri.test(text) && URL.canParse(text)
    }
  ]
])

/** Text that fits a format, if it is one that is checked. */
export const formatExample = (format: string | undefined): string | undefined => formats.get(format)?.example

/** Why a text does not fit a format, or `undefined` if it does. */
export const formatFault = (name: string | undefined, text: string): string | undefined => {
  const format = formats.get(name)
  return !format || format.fits(text) ? undefined : `Must be ${format.words}, such as ${format.example}.`
}
