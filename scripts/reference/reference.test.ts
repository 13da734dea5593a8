import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { readLibrary, referenceDirectory, renderPages } from "./pages.ts"
import { type Entry, undocumented } from "./read.ts"

describe("the reference", () => {
  let entries: ReadonlyArray<Entry>
  beforeAll(() => void (entries = readLibrary()))

  it("has a doc comment for every public export", () => {
    expect(undocumented(entries)).toEqual([])
  })

  it("is what `npm run docs` would write", async () => {
    const pages = await renderPages(entries)
    expect(readdirSync(referenceDirectory).toSorted()).toEqual([...pages.keys()].toSorted())
    for (const [file, text] of pages) {
      expect(readFileSync(join(referenceDirectory, file), "utf8"), `${file} is stale: run npm run docs`).toBe(text)
    }
  })

  it("gives every export a heading, and expands no long declaration", async () => {
    const pages = await renderPages(entries)
    for (const { name, exports } of entries.flatMap(({ namespaces }) => namespaces)) {
      for (const item of exports) expect(pages.get(`${name}.md`)).toContain(`### \`${item.name}\`\n`)
    }
    const blocks = [...pages.values()].flatMap((page) => page.match(/```ts.*?```/gs) ?? [])
    expect(blocks.filter((block) => block.split("\n").length > 25)).toEqual([])
  })

  it("lists every value that the library exports when it runs", async () => {
    const library = { ...(await import("signalbox")), ...(await import("signalbox/plan")) }
    const listed = entries
      .flatMap(({ namespaces }) => namespaces)
      .flatMap(({ name, exports }) => exports.map((item) => `${name}.${item.name.split(".")[0]}`))
    const exported = Object.entries(library)
      .filter(([name]) => !name.startsWith("GraphBuildError"))
      .flatMap(([name, members]) => Object.keys(members).map((member) => `${name}.${member}`))
    expect(exported).toContain("Flow.make")
    expect(exported.filter((name) => !listed.includes(name))).toEqual([])
  })
})

describe("the reference's generator", () => {
  it("gives inferred types, public names and hidden types, and notices a missing comment", async () => {
    const lib = realpathSync(mkdtempSync(join(tmpdir(), "signalbox-library-")))
    onTestFinished(() => rmSync(lib, { recursive: true }))
    writeFileSync(join(lib, "package.json"), '{ "type": "module" }')
    writeFileSync(join(lib, "index.ts"), 'export * as Text from "./Text.ts"')
    const source = [
      "/** Works on text. */",
      "interface Options { readonly times: number }",
      "/** Repeats it. */",
      "const again = (text: string, options: Options) => text.repeat(options.times)",
      "export { again as repeat }",
      "export const limit = 3"
    ]
    writeFileSync(join(lib, "Text.ts"), source.join("\n"))

    const entries = readLibrary(lib, { words: "index.ts" })
    const page = (await renderPages(entries)).get("Text.md")
    expect(undocumented(entries)).toEqual(["Text.limit"])
    expect(page).toContain("Repeats it.\n\n```ts fragment\nfunction repeat(text: string, options: Options): string\n")
    expect(page).toContain("`times: number`")
    expect(page!.match(/^##+ .*/gm)).toEqual([
      "## Functions",
      "### `repeat`",
      "## Constants, schemas and services",
      "### `limit`",
      "## Supporting types",
      "### `Options`"
    ])
  })
})
