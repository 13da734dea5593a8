import type { NextConfig } from "next"
import { noteBasePath } from "./basePath.ts"
import { untracedFiles } from "./untraced.ts"

/**
 * Next gives each bundle its own copy of a package. Left to Node, these are loaded once. Next refuses the plain name
 * "effect", which is on its list of packages to optimise, but it matches these against paths too.
 */
const loadedOnce = ["signalbox", "effect/dist"]

/** Next wraps an import of the whole of Effect in a request of its own. */
const importOfEffect = /^(?:__barrel_optimize__.*!=!)?(effect(?:\/.+)?)$/

const leaveEffect = async ({ request = "" }: { readonly request?: string }) =>
  importOfEffect.test(request) ? request.replace(importOfEffect, "module $1") : undefined

/** Under webpack, the list of packages to optimise wins over the one above. */
const withEffectLeft =
  (own: NextConfig["webpack"]): NextConfig["webpack"] =>
  (config, context) => {
    if (context.nextRuntime === "nodejs") config.externals = [leaveEffect, ...config.externals]
    return own ? own(config, context) : config
  }

const withUntraced = (isWebpack: boolean, includes: Record<string, Array<string>> = {}) => ({
  ...includes,
  "/*": [...(includes["/*"] ?? []), ...untracedFiles(isWebpack)]
})

/** Wraps the object in next.config, so that every route, action and flow shares one Signalbox and one Effect. */
export const withSignalbox = <Config extends object>(config: Config): Config => {
  if (typeof config !== "object" || config instanceof Promise) {
    throw new TypeError("withSignalbox takes an object. If next.config is a function, wrap what it returns.")
  }
  const { serverExternalPackages = [], basePath, webpack, output, outputFileTracingIncludes } = config as NextConfig
  noteBasePath(basePath)
  const { experimental } = config as NextConfig
  const isWebpack = !process.env.TURBOPACK
  return {
    ...config,
    serverExternalPackages: [...new Set([...serverExternalPackages, ...loadedOnce])],
    // Turbopack refuses to build if it finds settings for webpack.
    ...(isWebpack && { webpack: withEffectLeft(webpack) }),
    // A refused plan is traced to its line through the server's source maps, which browsers are never sent.
    ...(isWebpack && { experimental: { serverSourceMaps: true, ...experimental } }),
    ...(output === "standalone" && { outputFileTracingIncludes: withUntraced(isWebpack, outputFileTracingIncludes) })
  }
}
