/** Receivers on loopback, which close when their test ends. */
import { once } from "node:events"
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { buffer, text } from "node:stream/consumers"
import { SMTPServer } from "smtp-server"
import { onTestFinished } from "vitest"

const makeTray = <Item>() => {
  const items: Array<Item> = []
  let wake = () => {}
  return {
    items,
    put: (item: Item) => {
      items.push(item)
      wake()
    },
    /** Everything received, once it is at least this much. */
    atLeast: async (count: number) => {
      while (items.length < count) await new Promise<void>((resolve) => (wake = resolve))
      return items
    }
  }
}

/** It answers 204 until `respond` is replaced. */
export const httpReceiver = async () => {
  const tray = makeTray<{ path: string | undefined; headers: IncomingHttpHeaders; body: string }>()
  const server = createServer(async (request, response) => {
    const body = await text(request)
    receiver.respond(response)
    tray.put({ path: request.url, headers: request.headers, body })
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const close = () => server.close().closeAllConnections()
  onTestFinished(close)
  const receiver = {
    ...tray,
    close,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/secret-path`,
    respond: (response: ServerResponse): unknown => response.writeHead(204).end()
  }
  return receiver
}

/** `refusals` holds the reply code for each address that it turns away. */
export const smtpReceiver = async () => {
  const tray = makeTray<{ to: Array<string>; raw: Buffer }>()
  const refusals = new Map<string, number>()
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    disabledCommands: ["STARTTLS"],
    closeTimeout: 1,
    onAuth: ({ username, password }, _session, done) =>
      password === "secret p@ss" ? done(null, { user: username }) : done(new Error(`${password} is wrong`)),
    onRcptTo: ({ address }, _session, done) =>
      done(refusals.has(address) ? Object.assign(new Error("No"), { responseCode: refusals.get(address) }) : null),
    onData: async (stream, { envelope }, done) => {
      const raw = await buffer(stream)
      done()
      tray.put({ to: envelope.rcptTo.map(({ address }) => address), raw })
    }
  })
  // A sender that is stopped resets its connection.
  server.on("error", () => {})
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => new Promise<void>((resolve) => server.close(resolve)))
  const { port } = server.server.address() as AddressInfo
  return { ...tray, refusals, url: `smtp://signalbox:secret%20p%40ss@127.0.0.1:${port}` }
}
