/** The files that the engine needs and Next does not find by itself, for it to copy into a standalone build. */
import { createRequire } from "node:module"
import { dirname, join, relative, sep } from "node:path"
import { fileURLToPath } from "node:url"

/**
 * Patterns start at the project, which is the working directory or else holds `node_modules`. They keep the real path,
 * since Next would make a directory in the place of pnpm's link to the package.
 */
export const fromProject = (realPath: string, workingDirectory: string): Array<string> => {
  const fromHere = relative(workingDirectory, realPath).replaceAll(sep, "/")
  return [...new Set([fromHere, /node_modules\/.*/.exec(fromHere)?.[0] ?? fromHere])]
}

export const untracedFiles = (isWebpack: boolean): Array<string> => {
  const installed = join(dirname(fileURLToPath(import.meta.url)), "../..")
  const patterns = [join(installed, "prisma/*/migrations/*/migration.sql")]
  if (isWebpack) {
    // libsql works out the name of its native package when it loads.
    const libsql = dirname(createRequire(join(installed, "package.json")).resolve("libsql"))
    patterns.push(join(libsql, `../@libsql/${process.platform}-*/*`))
  }
  return patterns.flatMap((pattern) => fromProject(pattern, process.cwd()))
}
