/** What `Fault.register` has been told, by tag. */
import type { Class, Rows } from "./Fault.ts"

export interface Registration {
  readonly table: Class | Rows<string>
  readonly field: string
  /** It is from code that is being replaced, so the new code may give the tag other rows. */
  readonly isOutdated?: boolean
}

// On the global object, so that every copy of this module in a process reads the same rows.
const key = Symbol.for("@smthrs/flow/Fault/registry")

export const registry = ((globalThis as { [key]?: Map<string, Registration> })[key] ??= new Map<string, Registration>())

/** Lets every tag but those `kept` be registered anew. Gives the way to put all back as it was. */
export const outdateFaults = (kept: ReadonlySet<string>): (() => void) => {
  const before = [...registry]
  for (const [tag, known] of before) if (!kept.has(tag)) registry.set(tag, { ...known, isOutdated: true })
  return () => {
    registry.clear()
    for (const [tag, known] of before) registry.set(tag, known)
  }
}
