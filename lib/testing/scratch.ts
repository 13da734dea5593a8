/** A temporary folder for a test's workspaces. It is made only if a step asks for one. */
import { rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const paths = new Set<string>()

const removeAll = () => {
  for (const path of paths) remove(path)
}

const remove = (path: string) => {
  rmSync(path, { recursive: true, force: true })
  paths.delete(path)
  if (paths.size === 0) process.off("exit", removeAll)
}

/** What a test forgets to remove goes when its process exits. */
export const reserveScratch = () => {
  const path = join(tmpdir(), `signalbox-test-${crypto.randomUUID()}`)
  if (paths.size === 0) process.on("exit", removeAll)
  paths.add(path)
  return { path, remove: () => remove(path) }
}
