/** Grants of `namespace:operation:resource` capabilities, and what two of them have in common. */
import * as Effects from "../../plan/Effects.ts"

// The resource may hold colons of its own, as a URL does. A trailing `*` stands for the parts left out as well.
const partsOf = (capability: string): ReadonlyArray<string> => {
  const parts = capability.split(":")
  const omitted = parts.at(-1) === "*" ? "*" : ""
  return [parts[0] ?? "", parts[1] ?? omitted, parts.length > 2 ? parts.slice(2).join(":") : omitted]
}

const partCovers = (grant: string, part: string | undefined = ""): boolean =>
  grant === part || Effects.covers(grant, part)

const covers = (grant: string, capability: string): boolean => {
  const parts = partsOf(capability)
  return partsOf(grant).every((part, index) => partCovers(part, parts[index]))
}

const common = (self: string, that: string): ReadonlyArray<string> => {
  if (covers(self, that)) return [that]
  if (covers(that, self)) return [self]
  const others = partsOf(that)
  const parts = partsOf(self).map((part, index) => {
    const other = others[index] ?? ""
    return partCovers(part, other) ? other : partCovers(other, part) ? part : undefined
  })
  return parts.includes(undefined) ? [] : [parts.join(":")]
}

/** Whether some grant in a list covers a capability. */
export const isGranted = (grants: ReadonlyArray<string>, capability: string): boolean =>
  grants.some((grant) => covers(grant, capability))

/** What both lists allow, sorted. No outer list sets no limit. */
export const intersect = (
  outer: ReadonlyArray<string> | undefined,
  inner: ReadonlyArray<string>
): ReadonlyArray<string> => {
  const allowed = outer?.flatMap((grant) => inner.flatMap((capability) => common(grant, capability))) ?? inner
  return [...new Set(allowed)].toSorted()
}
