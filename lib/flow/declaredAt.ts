/** Finds where a declaration was written, for the console. It never enters an identity. */
import type { SourceLocation } from "../plan/ast.ts"

const framePattern = /(?:\(|at |@)(?:file:\/\/)?([^()]+?):(\d+):\d+\)?$/

const frames = (): ReadonlyArray<SourceLocation> =>
  (new Error("here").stack ?? "").split("\n").flatMap((text) => {
    const [, path, line] = framePattern.exec(text) ?? []
    return path === undefined ? [] : [{ path: text.includes("file://") ? decodeURI(path) : path, line: Number(line) }]
  })

const libraryFolder = frames()[0]?.path.replace(/declaredAt\.\w+$/, "")

/** The files that declare or implement a flow or an action, and any others that a host has loaded for them. */
export const sourceFiles = new Set<string>()

/** The caller of the function that calls this. The library's own declarations have no location. */
export const callerLocation = (): SourceLocation | undefined => {
  const caller = frames()[3]
  const isOurs =
    libraryFolder !== undefined && caller?.path.startsWith(libraryFolder) && !/\.test\.\w+$/.test(caller.path)
  if (caller && !isOurs) sourceFiles.add(caller.path)
  return isOurs ? undefined : caller
}

/** A declaration whose source location another one takes over. */
export interface DeclaredFrom {
  readonly declaredAt?: SourceLocation | undefined
}
