/** A single Restate server on loopback, with telemetry off. It ends with this process. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { Agent, type IncomingMessage, request } from "node:http"
import { type AddressInfo, createServer, type Server } from "node:net"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"

export const listen = async (server: Server): Promise<number> => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  return (server.address() as AddressInfo).port
}

const agent = new Agent({ keepAlive: true })

/** A GET, or with a body a POST. It uses `node:http`, because `fetch` would add its own cost to Restate's. */
const clientAt =
  (port: number) =>
  async (path: string, body?: unknown): Promise<unknown> => {
    const [method, headers] = [body === undefined ? "GET" : "POST", { "content-type": "application/json" }]
    const sent = request({ host: "127.0.0.1", port, path, agent, method, headers }).end(JSON.stringify(body))
    const [response] = (await once(sent, "response")) as [IncomingMessage]
    const reply = await text(response)
    if (response.statusCode! >= 300) throw new Error(reply)
    return reply && JSON.parse(reply)
  }

export const startRestate = async (directory: string) => {
  const probes = [createServer(), createServer(), createServer()]
  const [ingress, admin, fabric] = await Promise.all(probes.map(listen))
  await Promise.all(probes.map((probe) => once(probe.close(), "close")))

  const settings = join(directory, "config.toml")
  writeFileSync(
    settings,
    `base-dir = ${JSON.stringify(directory)}
    disable-telemetry = true
    listen-mode = "tcp"
    bind-ip = "127.0.0.1"
    bind-address = "127.0.0.1:${fabric}"
    advertised-host = "127.0.0.1"
    advertised-address = "http://127.0.0.1:${fabric}/"
    admin = { bind-address = "127.0.0.1:${admin}", disable-web-ui = true }
    ingress = { bind-address = "127.0.0.1:${ingress}" }`
  )
  const program = import.meta.resolve(
    `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`
  )
  const server = spawn(fileURLToPath(program), ["-c", settings], { stdio: "ignore", env: { DO_NOT_TRACK: "1" } })
  process.on("exit", () => server.kill("SIGKILL"))
  server.on("exit", (code) => {
    throw new Error(`The Restate server ended with code ${code}`)
  })
  return { ingress: clientAt(ingress!), admin: clientAt(admin!) }
}
