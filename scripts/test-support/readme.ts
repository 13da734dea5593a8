import { readFileSync } from "node:fs"
import { join } from "node:path"
import { root } from "../support/run.js"

const readme = readFileSync(join(root, "README.md"), "utf8")

/** The README's path for a new user. */
export const walk = /^## In your own project\n([^]*?)^## /m.exec(readme)![1]!

export const blocksOf = (language: string) =>
  [...walk.matchAll(new RegExp(`^\`\`\`${language}.*\\n([^]*?)^\`\`\``, "gm"))].map(([, text]) => text!)

/** The lines of each shell block, without their comments. */
export const commands = blocksOf("sh").map((block) => block.replaceAll(/ +#.*/g, "").trim().split("\n"))
