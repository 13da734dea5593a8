/** Keeps the reasons for refused answers to a bounded size. */
import { maxDiagnosticChars, maxRetainedRejectionChars } from "./limits.ts"

const marker = "... [truncated]"

/** A text of at most `maxDiagnosticChars`. One that was cut says so. */
export const clip = (text: string): string =>
  text.length <= maxDiagnosticChars
    ? text
    : text.slice(0, maxDiagnosticChars - marker.length).replace(/[\uD800-\uDBFF]$/, "") + marker

const omitted = (count: number): string => `${count} further ${count === 1 ? "rejection" : "rejections"} omitted`

/** The earliest rejections that fit in `maxRetainedRejectionChars`, then a line that counts the rest. */
export const retain = (rejections: ReadonlyArray<string>): ReadonlyArray<string> => {
  if (rejections.reduce((total, reason) => total + reason.length, 0) <= maxRetainedRejectionChars) return rejections
  let room = maxRetainedRejectionChars - omitted(rejections.length).length
  const kept = rejections.findIndex((reason) => (room -= reason.length) < 0)
  return [...rejections.slice(0, kept), omitted(rejections.length - kept)]
}
