/** The lengths of time that a durable store can hold. */
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"

/** The milliseconds in `input`. Throws a RangeError that names `field` unless they are a safe, non-negative amount. */
export const durableMillis = (field: string, input: Duration.Input, least: "zero" | "positive" = "zero"): number => {
  const parsed = Number.isNaN(input) ? Option.none() : Duration.fromInput(input)
  const millis = Option.match(parsed, { onNone: () => Number.NaN, onSome: Duration.toMillis })
  if ((least === "zero" ? millis >= 0 : millis > 0) && millis <= Number.MAX_SAFE_INTEGER) return millis
  const bound = least === "zero" ? "zero or more" : "more than zero"
  throw new RangeError(
    `${field} must be a finite duration of ${bound}, such as "3 days", and at most ${Number.MAX_SAFE_INTEGER} ms`
  )
}

export const isStorableTime = (epochMillis: number): boolean => Math.abs(epochMillis) <= Number.MAX_SAFE_INTEGER
