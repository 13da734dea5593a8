import { once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import { json } from "node:stream/consumers"
import { createTestEngine } from "signalbox/testing"
import { onTestFinished, vi } from "vitest"
import { Database } from "../../../lib/store/database/Database.ts"
import { scratch } from "../../../lib/store/database/test-support/databases.ts"

export type Respond = (response: ServerResponse) => unknown

interface Asked {
  readonly url: string | undefined
  readonly authorization: string | undefined
  readonly body: { readonly messages: Array<{ readonly content: string }>; readonly tools?: unknown }
}

export const key = "key-that-must-stay-secret"

export const completion =
  (message: object, reason = "stop"): Respond =>
  (response) =>
    response.end(JSON.stringify({ choices: [{ index: 0, finish_reason: reason, message }] }))

export const status =
  (code: number, headers = {}): Respond =>
  (response) =>
    response
      .writeHead(code, { location: "/moved", ...headers })
      .end(JSON.stringify({ error: { message: `Bad key: ${key}` } }))

/** An engine whose model is a server on loopback. That gives the responses in turn, and then the last for ever. */
export const withMockModel = async (
  flows: Parameters<typeof createTestEngine>[0],
  responses: Array<Respond>,
  settings = {}
) => {
  const asked: Array<Asked> = []
  const server = createServer(async (incoming, response) => {
    const body = (await json(incoming)) as Asked["body"]
    asked.push({ url: incoming.url, authorization: incoming.headers.authorization, body })
    ;(responses.length > 1 ? responses.shift() : responses[0])!(response)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())

  const { port } = server.address() as { port: number }
  const directory = scratch()
  const env = { MODEL_BASE_URL: `http://127.0.0.1:${port}/v1/`, MODEL_NAME: "small", MODEL_API_KEY: key, ...settings }
  for (const [name, value] of Object.entries({ ...env, SIGNALBOX_DEMO_DIR: directory })) vi.stubEnv(name, value)
  const engine = await createTestEngine(flows)
  onTestFinished(engine.close)

  const stored = async () => {
    const { client } = await engine.runEffect(Database)
    return JSON.stringify([await client.entry.findMany(), await client.wait.findMany(), await client.plan.findMany()])
  }
  return { engine, server, asked, responses, directory, stored }
}
