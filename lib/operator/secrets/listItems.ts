/** Finds which item of an earlier payload's list each item of an edited copy came from, so that it gets its own secret. */
import * as Predicate from "effect/Predicate"
import type { Json } from "../../store/entries.ts"

export interface ListItem {
  /** The item with its secrets left out. */
  readonly visible: Json
  readonly hasSecret: boolean
}

/** Equal for values that differ only in the order of their keys. */
const textOf = ({ visible }: ListItem): string =>
  JSON.stringify(visible, (_, part: unknown) =>
    Predicate.isObject(part) ? Object.fromEntries(Object.entries(part).toSorted(([a], [b]) => (a < b ? -1 : 1))) : part
  )

/** For each item that needs a secret, the position of its original, or nothing if that cannot be told. */
export const findOriginals = (
  edited: ReadonlyArray<ListItem>,
  earlier: ReadonlyArray<ListItem>
): Array<number | undefined> => {
  const [editedTexts, earlierTexts] = [edited.map(textOf), earlier.map(textOf)]
  const positions = new Map<string, Array<number>>(earlierTexts.map((text) => [text, []]))
  for (const [at, text] of earlierTexts.entries()) if (earlier[at]!.hasSecret) positions.get(text)!.push(at)
  const equals = editedTexts.map((text) => positions.get(text) ?? [])
  const isInPlace = (at: number) => editedTexts[at] === earlierTexts[at]

  // An edited item looks like no original. It has kept its place if no item was removed or moved. One that is unlike
  // its original and has a secret of its own may be a new item, put at the end after another was removed.
  const placesHold =
    edited.length >= earlier.length &&
    edited.every(({ hasSecret }, at) => {
      if (at >= earlier.length) return !hasSecret
      return isInPlace(at) || (equals[at]!.length === 0 && (hasSecret || !earlier[at]!.hasSecret))
    })
  return equals.map((found, at) => (placesHold ? at : found.length === 1 ? found[0] : undefined))
}
