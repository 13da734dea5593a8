/** Writes docs/reference from the library's signatures and doc comments. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { readLibrary, referenceDirectory, renderPages } from "./reference/pages.ts"
import { undocumented } from "./reference/read.ts"

const entries = readLibrary()
const pages = await renderPages(entries)

rmSync(referenceDirectory, { recursive: true, force: true })
mkdirSync(referenceDirectory)
for (const [file, text] of pages) writeFileSync(join(referenceDirectory, file), text)
console.log(`Wrote ${pages.size} pages to docs/reference`)

const missing = undocumented(entries)
if (missing.length > 0) {
  console.error(`These exports have no doc comment: ${missing.join(", ")}`)
  process.exitCode = 1
}
