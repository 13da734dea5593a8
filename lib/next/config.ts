import type { NextConfig } from "next"
import { dirname, join, relative, sep } from "node:path"
import { fileURLToPath } from "node:url"

/**
 * Next gives each bundle its own copy of a package. Left to Node, these are loaded once. Next refuses the plain name
 * "effect", which is on its list of packages to optimise, but it matches these against paths too.
 */
const loadedOnce = ["signalbox", "effect/dist"]

/** Next finds every other file that the engine reads. The first pattern is for a build run from outside the project. */
const withMigrations = (includes: Record<string, Array<string>> = {}) => {
  const installed = relative(process.cwd(), join(dirname(fileURLToPath(import.meta.url)), "../.."))
  const roots = new Set(["node_modules/signalbox", installed.replaceAll(sep, "/")])
  const patterns = [...roots].map((root) => `${root}/prisma/*/migrations/*/migration.sql`)
  return { ...includes, "/*": [...(includes["/*"] ?? []), ...patterns] }
}

/** Wraps the object in next.config, so that every route, action and flow shares one Signalbox and one Effect. */
export const withSignalbox = <Config extends object>(config: Config): Config => {
  if (typeof config !== "object" || config instanceof Promise) {
    throw new TypeError("withSignalbox takes an object. If next.config is a function, wrap what it returns.")
  }
  const { serverExternalPackages = [], output, outputFileTracingIncludes } = config as NextConfig
  return {
    ...config,
    serverExternalPackages: [...new Set([...serverExternalPackages, ...loadedOnce])],
    ...(output === "standalone" && { outputFileTracingIncludes: withMigrations(outputFileTracingIncludes) })
  }
}
