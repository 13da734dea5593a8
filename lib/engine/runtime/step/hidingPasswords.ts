/** Keeps password answers out of what a step logs to the process's own loggers. */
import * as Cause from "effect/Cause"
import * as Logger from "effect/Logger"
import * as References from "effect/References"
import { hidePasswords, type Passwords, passwordsIn } from "../../../store/secrets/passwords.ts"
import { reviveDefect, storeDefect } from "../../values/defects.ts"

type AnyLogger = Logger.Logger<unknown, unknown>

const masked = (options: Logger.Options<unknown>, passwords: Passwords): Logger.Options<unknown> => {
  // Only a value that holds a password is replaced, by a plain copy.
  const hide = (value: unknown) => {
    const stored = storeDefect(value)
    return passwordsIn(stored, passwords) ? reviveDefect(hidePasswords(stored, passwords)) : value
  }
  const { message, cause, fiber } = options
  const annotations = Object.entries(fiber.getRef(References.CurrentLogAnnotations))
  const hidden = Object.fromEntries(annotations.map(([name, value]) => [name, hide(value)]))
  // Loggers read the annotations from the fiber.
  const getRef = (reference: Parameters<typeof fiber.getRef>[0]) =>
    reference === References.CurrentLogAnnotations ? hidden : fiber.getRef(reference)
  const reasons = cause.reasons.map((reason) => {
    if (Cause.isFailReason(reason)) return Cause.makeFailReason(hide(reason.error))
    return Cause.isDieReason(reason) ? Cause.makeDieReason(hide(reason.defect)) : reason
  })
  return {
    ...options,
    message: Array.isArray(message) ? message.map(hide) : hide(message),
    cause: Cause.fromReasons(reasons),
    fiber: Object.create(fiber, { getRef: { value: getRef } }) as typeof fiber
  }
}

/** Wraps each logger so that it gets masked lines. `except` masks them itself, and is left out. */
export const hidingPasswords = (loggers: ReadonlySet<AnyLogger>, passwords: Passwords, except: AnyLogger) => {
  if (passwords.length === 0) return loggers
  const others = [...loggers].filter((logger) => logger !== except)
  return new Set(others.map((logger) => Logger.make((options) => logger.log(masked(options, passwords)))))
}
