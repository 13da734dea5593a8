/** A reverse proxy on loopback that ends TLS for another host name, and a `fetch` that trusts it. */
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { type IncomingMessage, request as plainRequest } from "node:http"
import { createServer, request as secureRequest } from "node:https"
import type { AddressInfo } from "node:net"
import { Readable } from "node:stream"
import { onTestFinished } from "vitest"
import { scratchFile } from "../../store/database/test-support/databases.ts"

const name = "signalbox.test"
const host = "127.0.0.1"

const selfSigned = () => {
  const [key, cert] = [scratchFile(), scratchFile()]
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name}`]
  const files = ["-keyout", key, "-out", cert]
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { stdio: "pipe" })
  return { key: readFileSync(key), cert: readFileSync(cert) }
}

export const tlsProxy = async (upstreamPort: number) => {
  const identity = selfSigned()
  const server = createServer(identity, (request, response) => {
    const { method, url: path, headers } = request
    const forwarded = plainRequest({ host, port: upstreamPort, method, path, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers))
    )
    request.pipe(forwarded.on("error", () => response.destroy()))
  })
  await once(server.listen(0, host), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address() as AddressInfo

  /** It never looks the name up, and follows no redirect. */
  const send = async (url: string | URL, init?: RequestInit) => {
    const request = new Request(url, init)
    const { pathname, search, host: authority } = new URL(url)
    const headers = { ...Object.fromEntries(request.headers), host: authority }
    const target = { host, port, servername: name, ca: identity.cert, path: pathname + search }
    const sent = secureRequest({ ...target, method: request.method, headers }).end(await request.text())
    const [reply] = (await once(sent, "response")) as [IncomingMessage]
    const lines = Object.entries(reply.headersDistinct).flatMap(([field, all]) => all!.map((value) => [field, value]))
    const body = reply.statusCode === 204 ? null : (Readable.toWeb(reply) as ReadableStream)
    return new Response(body, { status: reply.statusCode, headers: lines as Array<[string, string]> })
  }
  return { origin: `https://${name}:${port}`, send }
}
