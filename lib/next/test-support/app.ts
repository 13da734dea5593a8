/** An embedded Signalbox with a database of its own, called as Next would call it. */
import { onTestFinished, vi } from "vitest"
import { makeClient } from "../../api/client.ts"
import { layerFlows } from "../../api/test-support/flows.ts"
import { token } from "../../api/test-support/serve.ts"
import { consoleHeader, keyHeader } from "../../host/console/link.ts"
import { scratch, scratchFile } from "../../store/database/test-support/databases.ts"
import { onPostgres, scratchSchema } from "../../store/database/test-support/postgres.ts"
import { embed } from "../embed.ts"

export const site = "https://shop.example.com"
const mount = `${site}/api/signalbox`

const consoleKey = "the-key-of-the-console-of-these-tests"
export const viaConsole = { [consoleHeader]: "127.0.0.1:3100", [keyHeader]: consoleKey }

export const makeApp = (options = {}) => {
  vi.stubEnv("SIGNALBOX_DATABASE_URL", onPostgres ? scratchSchema() : `file:${scratchFile()}`)
  if (onPostgres) vi.stubEnv("SIGNALBOX_WORKSPACES", scratch())
  vi.stubEnv("SIGNALBOX_ADMIN_TOKEN", token)
  vi.stubEnv("SIGNALBOX_CONSOLE_KEY", consoleKey)
  const signalbox = embed({ flows: layerFlows, ...options })
  onTestFinished(signalbox.stop)

  const send = (path, init = {}) => {
    const request = new Request(mount + path, { ...init, headers: { host: new URL(site).host, ...init.headers } })
    const params = Promise.resolve({ path: path.split("?")[0].split("/").filter(Boolean).map(decodeURIComponent) })
    return signalbox.handler(request, { params })
  }
  const client = (headers) =>
    makeClient({
      baseUrl: mount,
      fetch: (url, init) =>
        send(new Request(url).url.slice(mount.length), {
          ...init,
          headers: { ...Object.fromEntries(new Headers(init.headers)), ...headers }
        })
    })
  return { signalbox, send, client, admin: client({ authorization: `Bearer ${token}` }) }
}
