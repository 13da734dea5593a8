/** Keeps the values in a `Node.text` out of the Markdown around them: they are put in once that has been parsed. */

interface Tree {
  type: string
  value?: string
  url?: string
  alt?: string | null
  title?: string | null
  children?: Array<Tree>
}

// Characters for private use have no meaning in Markdown.
const marks = /\uE000(\d+)\uE001/g

/** `parts` are the author's Markdown and the values in it, in turn. Gives Markdown with a mark for each value. */
export const withMarks = (parts: ReadonlyArray<string>): string =>
  parts.map((part, at) => (at % 2 === 0 || part === "" ? part : `\uE000${at}\uE001`)).join("")

/** A remark plugin that replaces those marks. */
export const fillMarks = (parts: ReadonlyArray<string>) => {
  const fill = (text: string) => text.replaceAll(marks, (mark, at: string) => parts[Number(at)] ?? mark)
  const visit = (node: Tree): Array<Tree> => {
    if (node.type === "text") {
      // A value keeps its line breaks. The author's own are soft, as ever in Markdown.
      const lines = fill(node.value!.replaceAll("\n", " ")).split(/\r?\n/)
      return lines.flatMap((value) => [{ type: "break" }, { type: "text", value }]).slice(1)
    }
    for (const key of ["value", "url", "alt", "title"] as const) if (node[key]) node[key] = fill(node[key])
    if (node.children) node.children = node.children.flatMap(visit)
    return [node]
  }
  return (tree: Tree): void => void visit(tree)
}
