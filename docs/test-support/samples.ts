/** Turns the TypeScript blocks of a Markdown page into modules, and type-checks and runs those. */
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import type { Code, Nodes } from "mdast"
import { fromMarkdown } from "mdast-util-from-markdown"
import { API } from "typescript/sync"
import * as nodeTest from "./nodeTest.ts"

export const root = fileURLToPath(new URL("../..", import.meta.url))

export interface Sample {
  readonly page: string
  /** The module's path in a sandbox. */
  readonly file: string
  /** Each line of code is on the line that it has in the page, so errors point there. */
  readonly source: string
  readonly runs: boolean
}

const blocksIn = (node: Nodes): ReadonlyArray<Code> => {
  if (node.type === "code") return ["ts", "typescript"].includes(node.lang ?? "") ? [node] : []
  return "children" in node ? node.children.flatMap(blocksIn) : []
}

const lineOf = (block: Code) => block.position!.start.line

const moduleOf = (blocks: ReadonlyArray<Code>) =>
  blocks.reduce(
    (source, block) => source + "\n".repeat(lineOf(block) + 1 - source.split("\n").length) + block.value,
    ""
  )

const isFileName = (meta: string) => /^[\w.]+\.ts$/.test(meta)

/**
 * A page's plain blocks are one module. A `no-run` block is a module of its own, and a `fragment` is none. A block
 * that is marked with a name, such as `flows.ts`, is that file of the page's project, and runs if it is a test.
 */
export const samplesOf = (page: string, markdown: string): ReadonlyArray<Sample> => {
  const blocks = blocksIn(fromMarkdown(markdown))
  const unknown = blocks.find(({ meta }) => meta && meta !== "no-run" && meta !== "fragment" && !isFileName(meta))
  if (unknown) {
    throw new Error(`${page}:${lineOf(unknown)}: a block is plain, no-run, fragment or a file, not ${unknown.meta}`)
  }
  const files = blocks.flatMap((block) =>
    block.meta && isFileName(block.meta)
      ? [{ page, file: join(page, block.meta), source: moduleOf([block]), runs: block.meta.endsWith(".test.ts") }]
      : []
  )
  const plain = blocks.filter(({ meta }) => !meta)
  return [
    ...(plain.length > 0 ? [{ page, file: `${page}.mts`, source: moduleOf(plain), runs: true }] : []),
    ...files,
    ...blocks
      .filter(({ meta }) => meta === "no-run")
      .map((block) => ({ page, file: `${page}.${lineOf(block)}.mts`, source: moduleOf([block]), runs: false }))
  ]
}

/** A temporary project that holds the samples, and has the packages and compiler options of this one. */
export const makeSandbox = (samples: ReadonlyArray<Sample>) => {
  const directory = mkdtempSync(join(tmpdir(), "signalbox-samples-"))
  const pathOf = (sample: Sample) => join(directory, sample.file)
  const config = join(directory, "tsconfig.json")
  symlinkSync(join(root, "node_modules"), join(directory, "node_modules"), "junction")
  writeFileSync(config, JSON.stringify({ extends: join(root, "tsconfig.json"), include: ["**/*.mts", "**/*.ts"] }))
  writeFileSync(join(directory, "package.json"), JSON.stringify({ type: "module" }))
  for (const sample of samples) {
    mkdirSync(dirname(pathOf(sample)), { recursive: true })
    writeFileSync(pathOf(sample), sample.source)
  }
  const compiler = new API({ cwd: directory })
  const { program } = compiler.createSnapshot({ openProjects: [config] }).getConfiguredProject(config)!

  return {
    typeErrors: (sample: Sample): ReadonlyArray<string> =>
      [...program.getSyntacticDiagnostics(pathOf(sample)), ...program.getSemanticDiagnostics(pathOf(sample))].map(
        ({ pos, text }) => `${sample.page}:${sample.source.slice(0, pos).split("\n").length}: ${text}`
      ),
    /** Runs a sample in an empty working directory. */
    run: async (sample: Sample) => {
      if (!/\b(assert|expect)[.(]/.test(sample.source)) throw new Error(`${sample.page} runs but asserts nothing`)
      const before = process.cwd()
      process.chdir(mkdtempSync(join(directory, "run-")))
      try {
        await import(pathOf(sample))
        await nodeTest.runDeclared()
      } finally {
        process.chdir(before)
      }
    },
    close: () => {
      compiler.close()
      rmSync(directory, { recursive: true })
    }
  }
}
