/** Source text without what cannot change its behaviour, so that a new comment does not count as new code. */
import { tokenizer } from "acorn"

/** Anything longer is a bundle, which would be slow to read and has no comments to speak of. */
const longest = 500_000

/** Drops comments, indentation and blank lines. Text that cannot be split into tokens is given back as it is. */
export const withoutComments = (source: string): string => {
  if (source.length > longest) return source
  try {
    let [text, lastEnd] = ["", 0]
    for (const { start, end } of tokenizer(source, { ecmaVersion: "latest", sourceType: "module" })) {
      // A line break may end a statement.
      if (text !== "") text += source.slice(lastEnd, start).includes("\n") ? "\n" : " "
      text += source.slice(start, end)
      lastEnd = end
    }
    return text
  } catch {
    return source
  }
}
