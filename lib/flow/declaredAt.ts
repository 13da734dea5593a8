/** Finds where a declaration was written, for the console. It never enters an identity. */
import type { SourceLocation } from "../plan/ast.ts"

const framePattern = /(?:\(|at |@)(?:file:\/\/)?([^()]+?):(\d+):\d+\)?$/

const frames = (error = new Error("here")): ReadonlyArray<SourceLocation> =>
  (error.stack ?? "").split("\n").flatMap((text) => {
    const [, path, line] = framePattern.exec(text) ?? []
    return path === undefined ? [] : [{ path: text.includes("file://") ? decodeURI(path) : path, line: Number(line) }]
  })

const libraryFolder = frames()[0]?.path.replace(/declaredAt\.\w+$/, "")

const isIn = (folder: string | undefined, { path }: SourceLocation) =>
  folder !== undefined && path.startsWith(folder) && !/\.test\.\w+$/.test(path)

/** The innermost line of the user's own code that led to an error. */
export const thrownAt = (error: Error): SourceLocation | undefined => {
  const packageFolder = libraryFolder?.replace(/flow.$/, "")
  return frames(error).find((frame) => !isIn(packageFolder, frame) && !/^node:|node_modules/.test(frame.path))
}

/** The files that declare or implement a flow or an action, and any others that a host has loaded for them. */
export const sourceFiles = new Set<string>()

/** The caller of the function that calls this. The library's own declarations have no location. */
export const callerLocation = (): SourceLocation | undefined => {
  const caller = frames()[3]
  const isOurs = caller !== undefined && isIn(libraryFolder, caller)
  if (caller && !isOurs) sourceFiles.add(caller.path)
  return isOurs ? undefined : caller
}

/** A declaration whose source location another one takes over. */
export interface DeclaredFrom {
  readonly declaredAt?: SourceLocation | undefined
}
