/** Several engines on one PostgreSQL schema. */
import { onTestFinished, vi } from "vitest"
import { settingsFor } from "../../../../store/database/postgres/address.ts"
import { scratchSchema } from "../../../../store/database/test-support/postgres.ts"
import { makeWorld } from "../../../test-support/world.ts"

/** Workers poll, and beat their hearts, only when the test advances Vitest's timers. */
export const holdPolls = () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] })
  onTestFinished(() => void vi.useRealTimers())
}

/** No worker polls, so whatever one learns of another it has from a notification. */
export const notifiedWorld = () => {
  holdPolls()
  return makeWorld()
}

/** No worker listens, as behind a pooler whose role has our settings. */
export const deafWorld = () => {
  const url = new URL(scratchSchema())
  const settings = Object.entries(settingsFor(url.searchParams.get("schema")!))
  url.searchParams.set("options", settings.map(([name, value]) => `-c ${name}=${value.replace(" ", "\\ ")}`).join(" "))
  url.searchParams.set("pgbouncer", "true")
  return makeWorld(url.href)
}

/** Resolves once `ask` gives something truthy. It is for what no commit announces. */
export const eventually = <A>(ask: () => A | Promise<A>) => vi.waitUntil(ask, { timeout: 100_000, interval: 10 })
