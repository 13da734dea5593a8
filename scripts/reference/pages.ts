/** The pages of the reference, as Markdown. */
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { format, type FormatConfig } from "oxfmt"
import { withDeclarations } from "./declarations.ts"
import type { Export } from "./describe.ts"
import { type Entry, type Namespace, readEntries } from "./read.ts"
import { sectionsOf } from "./sections.ts"

const root = fileURLToPath(new URL("../..", import.meta.url))
export const referenceDirectory = join(root, "docs/reference")

const publicEntries = {
  signalbox: "flow/index.ts",
  "signalbox/plan": "plan/index.ts",
  "signalbox/engine": "engine/index.ts",
  "signalbox/testing": "testing/index.ts",
  "signalbox/next": "next/index.ts",
  "signalbox/client": "api/client/index.ts"
}

/** What the package exports. */
export const readLibrary = (lib = join(root, "lib"), entries: Record<string, string> = publicEntries) =>
  withDeclarations(root, lib, Object.values(entries), (declarations) => readEntries(declarations, entries))

const notice = "<!-- Made by `npm run docs` from the doc comments in lib/. Edit those. -->"

const code = (text: string) => `\`\`\`ts fragment\n${text}\n\`\`\``

const inline = (text: string) => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``)

const mostTypedFields = 8

/** Documented fields get a line each. The others share one, with their types if they are few or a user writes them. */
const fieldList = ({ name: owner, fields }: Export) => {
  const documented = fields.filter(({ doc }) => doc !== "")
  const undocumented = fields.filter(({ doc }) => doc === "")
  const typed = owner.endsWith("Options") || undocumented.length <= mostTypedFields
  const others = undocumented.map(({ name, label }) => inline(typed ? label : name))
  return [
    others.length > 0 ? `- ${others.join(", ")}` : [],
    documented.map(({ label, doc }) => `- ${inline(label)}: ${doc.replaceAll("\n", " ")}`)
  ]
    .flat()
    .join("\n")
}

/** The formatter passes over a function whose name is a keyword, so such a name wears this until it is formatted. */
const keywordMark = "$keyword_"

const item = (member: Export) => [
  `### \`${member.name}\``,
  member.doc,
  member.signature &&
    code(member.signature.replaceAll(/^function (?=(catch|await)\b)/gm, () => `function ${keywordMark}`)),
  fieldList(member)
]

const body = (page: string, exports: ReadonlyArray<Export>) =>
  sectionsOf(page, exports).flatMap(({ title, items }) => [`## ${title}`, ...items.flatMap(item)])

const namespacePage = (specifier: string, { name, doc, exports, supporting }: Namespace) => [
  `# ${name}`,
  doc,
  code(`import { ${name} } from "${specifier}"`),
  ...body(name, exports),
  ...(supporting.length > 0 ? ["## Supporting types", "The signatures above name these. They are not exported."] : []),
  ...supporting.flatMap(item)
]

const row = ({ name, doc }: Namespace) => `| [${name}](${name}.md) | ${doc.replaceAll("\n", " ")} |`

/** An entry without namespaces has a page of its own. */
const fileOf = ({ specifier }: Entry) => `${specifier.split("/").at(-1)}.md`

const entryPage = ({ specifier, doc, exports }: Entry) => [`# \`${specifier}\``, doc, ...body(specifier, exports)]

const contentsOf = (entry: Entry) =>
  entry.namespaces.length === 0
    ? [`See [its page](${fileOf(entry)}).`]
    : [
        ["| Namespace | Purpose |", "| - | - |", ...entry.namespaces.map(row)].join("\n"),
        ...entry.exports.flatMap(item)
      ]

const indexPage = (entries: ReadonlyArray<Entry>) => [
  "# Reference",
  "Every export of the library. The [guides](../guides/README.md) show them in use.",
  "Each page begins with what you call. Long types are given by their fields, and long lists of type parameters are left out. Your editor shows both in full.",
  ...entries.flatMap((entry) => [`## \`${entry.specifier}\``, entry.doc, ...contentsOf(entry)])
]

/** The text of each page by its file name, formatted as the rest of the project is. */
export const renderPages = async (entries: ReadonlyArray<Entry>): Promise<ReadonlyMap<string, string>> => {
  const style = JSON.parse(readFileSync(join(root, ".oxfmtrc.json"), "utf8")) as FormatConfig
  const pages = new Map<string, string>()
  const add = async (file: string, paragraphs: ReadonlyArray<string>) =>
    pages.set(file, (await format(file, [notice, ...paragraphs].join("\n\n"), style)).code.replaceAll(keywordMark, ""))

  await add("README.md", indexPage(entries))
  for (const entry of entries) {
    const { specifier, namespaces } = entry
    if (namespaces.length === 0) await add(fileOf(entry), entryPage(entry))
    for (const namespace of namespaces) await add(`${namespace.name}.md`, namespacePage(specifier, namespace))
  }
  return pages
}
