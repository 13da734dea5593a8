/** The decoders of Effect that turn a slip into another value, each with a check that lets through only what it reads exactly. */
import * as DateTime from "effect/DateTime"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import * as SchemaTransformation from "effect/SchemaTransformation"
import { isSafeNumber } from "lossless-json"
import { isInstant } from "./dates.ts"

const textCheck = (words: string, example: string, fits: (text: string) => boolean) =>
  Schema.makeFilter<unknown>((input) => typeof input !== "string" || fits(input), {
    expected: `${words}, such as ${example}`
  })

const decimal = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i

/** The names of NaN and the infinities are how Effect itself writes them. */
const isExactNumber = (text: string): boolean => {
  if (/^(?:NaN|-?Infinity)$/.test(text)) return true
  const plain = text.trim()
  // More digits than a double has are harmless after the point, but in a whole number they make it another one.
  return decimal.test(plain) && isSafeNumber(plain.replace(/^\+/, ""), { approx: true })
}

/** The offset must be the zone's at that time, or the clock time that comes out is not the one that was written. */
const isZonedTime = (text: string): boolean => {
  const [, time = "", offset] = /^(.*?(Z|[+-]\d\d:?\d\d))(?:\[.+\])?$/.exec(text) ?? []
  const zoned = isInstant(time) ? Option.getOrUndefined(DateTime.makeZonedFromString(text)) : undefined
  if (zoned === undefined) return false
  return (
    offset === "Z" ||
    offset!.replace(":", "").replace("-0000", "+0000") === DateTime.zonedOffsetIso(zoned).replace(":", "")
  )
}

const instant = textCheck(
  "a date that exists, or a time with its zone",
  "2027-03-24 or 2027-03-24T09:30:00+01:00",
  isInstant
)

// IST is in India, Ireland and Israel.
const zone = textCheck("a time zone's full name", "Europe/Paris", (text) => !/^(?!UTC|GMT)[a-z]{3}$/i.test(text))

const zonedTime = textCheck(
  "a time that exists, with the offset of its zone",
  "2027-03-24T09:30:00+01:00[Europe/Paris]",
  isZonedTime
)
const exactNumber = textCheck("a decimal number that needs no rounding", "1234.5", isExactNumber)
const anyDecimal = textCheck("a decimal number", "1234.5", (text) => decimal.test(text))
const notNaN = Schema.makeFilter<unknown>((millis) => !Number.isNaN(millis), { expected: "a number" })

const table = [
  [Schema.DateFromString, SchemaTransformation.dateFromString, instant],
  [Schema.DateTimeUtcFromString, SchemaTransformation.dateTimeUtcFromString, instant],
  [Schema.DateTimeZonedFromString, SchemaTransformation.dateTimeZonedFromString, zonedTime],
  [Schema.TimeZoneFromString, SchemaTransformation.timeZoneFromString, zone],
  [Schema.TimeZoneNamedFromString, SchemaTransformation.timeZoneNamedFromString, zone],
  [Schema.NumberFromString, SchemaTransformation.numberFromString, exactNumber],
  [Schema.BigDecimalFromString, SchemaTransformation.bigDecimalFromString, anyDecimal],
  [Schema.DurationFromMillis, SchemaTransformation.durationFromMillis, notNaN]
] as const

/** By transformation. Effect's schemas have private copies of some that it exports, and `Schema.Date` shares `DateFromString`'s. */
export const checksOfDecoders = new Map<unknown, SchemaAST.Filter<unknown>>(
  table.flatMap(([schema, exported, check]) => [
    [schema.ast.encoding![0].transformation, check],
    [exported, check]
  ])
)
