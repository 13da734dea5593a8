/** Compiles the library to declaration files, which are its signatures and doc comments and nothing else. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, relative } from "node:path"
import type { Node, SourceFile } from "typescript/ast"
import { API, type Checker, EmitOnly } from "typescript/sync"

export interface Declarations {
  readonly checker: Checker
  /** The declaration file of a source file, by its path under lib/. */
  readonly fileOf: (path: string) => SourceFile
  /** The source file that a declaration was compiled from, unless it belongs to another package. */
  readonly sourceOf: (node: Node) => SourceFile | undefined
}

/** Calls `use` with the declarations of these files under `lib`, and of all that they import. */
export const withDeclarations = <A>(
  root: string,
  lib: string,
  entries: ReadonlyArray<string>,
  use: (declarations: Declarations) => A
): A => {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "signalbox-reference-")))
  const outDir = join(directory, "declarations")
  const compiler = new API({ cwd: directory })
  const open = (name: string, files: ReadonlyArray<string>) => {
    const path = join(directory, name)
    const compilerOptions = { rootDir: lib, outDir }
    writeFileSync(
      path,
      JSON.stringify({ extends: join(root, "tsconfig.lib.json"), compilerOptions, files, include: [] })
    )
    return compiler.createSnapshot({ openProjects: [path] }).getConfiguredProject(path)!
  }
  const declared = (path: string) => join(outDir, path.replace(/\.ts$/, ".d.ts"))

  try {
    symlinkSync(join(root, "node_modules"), join(directory, "node_modules"), "junction")
    writeFileSync(join(directory, "package.json"), JSON.stringify({ type: "module" }))
    const sources = open(
      "sources.json",
      entries.map((path) => join(lib, path))
    ).program
    const { outputFiles, diagnostics } = sources.emitToString(EmitOnly.OnlyDts)
    if (diagnostics.length > 0) {
      throw new Error(diagnostics.map(({ fileName, text }) => `${fileName}: ${text}`).join("\n"))
    }
    for (const [path, { text }] of outputFiles) {
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, text)
    }
    const { program, checker } = open("declarations.json", entries.map(declared))
    return use({
      checker,
      fileOf: (path) => program.getSourceFile(declared(path))!,
      sourceOf: (node) => {
        const path = relative(outDir, node.getSourceFile().fileName)
        return path.startsWith("..") ? undefined : sources.getSourceFile(join(lib, path.replace(/\.d\.ts$/, ".ts")))
      }
    })
  } finally {
    compiler.close()
    rmSync(directory, { recursive: true })
  }
}
