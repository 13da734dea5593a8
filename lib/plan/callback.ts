/** The identity of the functions in a plan. */
import { digestJson, sha256, uncanonical } from "./digest.ts"

const Identity = Symbol.for("@smthrs/plan/Node/capture")
const Inner = Symbol.for("signalbox/plan/Node/captured")

interface Captured {
  readonly [Inner]?: unknown
  readonly [Identity]?: () => string
}

const freeze = (value: unknown): void => {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze)
}

/** Whether a function was made with `Node.capture`. */
export const isCaptured = (callback: unknown): boolean =>
  typeof callback === "function" && (callback as Captured)[Identity] !== undefined

/** The function that was given to `Node.capture`, or any other function as it is. */
export const uncaptured = (callback: unknown): unknown =>
  isCaptured(callback) ? uncaptured((callback as Captured)[Inner]) : callback

/** A digest of a function's source, and of its captures if it declares them. */
export const callbackDigest = (callback: unknown): string | undefined =>
  typeof callback === "function"
    ? ((callback as Captured)[Identity]?.() ?? sha256(Function.prototype.toString.call(callback)))
    : undefined

/**
 * Gives a function an identity that holds across processes: its source, and the plain JSON that it declares it
 * depends on. The captures are frozen, at every depth, and bound as `this`. Anything but plain JSON is a TypeError.
 */
export const capture = <Captures extends object, Args extends ReadonlyArray<unknown>, Result>(
  captures: Captures,
  callback: (this: Readonly<Captures>, ...args: Args) => Result
): ((...args: Args) => Result) => {
  if (typeof callback !== "function") throw new TypeError("Node.capture takes the captures and then a function")
  const flaw = uncanonical(captures)
  if (flaw !== undefined) throw new TypeError(`Node.capture cannot capture ${flaw.path}: ${flaw.reason}`)
  freeze(captures)
  let digest: string | undefined
  const identity = () => (digest ??= digestJson([callbackDigest(callback), captures]))
  const bound = (...args: Args) => callback.call(captures, ...args)
  return Object.defineProperties(bound, { [Identity]: { value: identity }, [Inner]: { value: callback } })
}
