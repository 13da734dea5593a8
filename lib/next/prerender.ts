/** Runs change all the time, so what is rendered from them is rendered on request. */
import { createRequire } from "node:module"
import { resolve } from "node:path"

export const isBuilding = (): boolean => process.env.NEXT_PHASE === "phase-production-build"

/** From the app's own Next, which need not be the version that the console is built on. */
const fromNext = (path: string) => createRequire(resolve(process.argv[1] ?? "server.js"))(`next/${path}`)

let io: (() => Promise<void>) | undefined

/** An older Next or a standalone build may lack it. A prerender then ends a little later, when Effect reads the clock. */
const loadIo = (): (() => Promise<void>) => {
  try {
    return fromNext("dist/server/request/io.js").io
  } catch {
    return async () => {}
  }
}

/** Ends a prerender, as reading cookies would. Anywhere else it does nothing. */
export const leavePrerender = async (): Promise<void> => {
  try {
    await (io ??= loadIo())()
  } catch {
    // It throws inside `after`, which is no prerender.
  }
  if (!isBuilding()) return
  const { connection }: typeof import("next/server.js") = fromNext("server.js")
  try {
    await connection()
  } catch (error) {
    // Without Cache Components, only this error tells Next that the page is dynamic.
    if ((error as { digest?: string }).digest === "DYNAMIC_SERVER_USAGE") throw error
  }
}
