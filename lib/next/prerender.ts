/** Runs change all the time, so what is rendered from them is rendered on request. */
import { createRequire } from "node:module"
import { resolve } from "node:path"

export const isBuilding = (): boolean => process.env.NEXT_PHASE === "phase-production-build"

const found = new Map<string, () => Promise<void>>()

/** From the app's own Next, which need not be the version that the console is built on, nor have this function. */
const load = (name: string): (() => Promise<void>) => {
  try {
    return createRequire(resolve(process.argv[1] ?? "server.js"))(`next/dist/server/request/${name}.js`)[name]
  } catch {
    return async () => {}
  }
}

const callNext = async (name: "io" | "connection") => {
  if (!found.has(name)) found.set(name, load(name))
  await found.get(name)!()
}

/** Ends a prerender, as reading cookies would. Anywhere else it does nothing, where Next's functions may throw. */
export const leavePrerender = async (): Promise<void> => {
  await callNext("io").catch(() => {})
  if (!isBuilding()) return
  // Without Cache Components, only this error tells Next that the page is dynamic.
  await callNext("connection").catch((error: { digest?: string }) => {
    if (error.digest === "DYNAMIC_SERVER_USAGE") throw error
  })
}
