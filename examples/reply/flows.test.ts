import { once } from "node:events"
import { readdirSync, readFileSync } from "node:fs"
import { createServer, type ServerResponse } from "node:http"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { inspect } from "node:util"
import { createTestEngine } from "signalbox/testing"
import { expect, it, onTestFinished, vi } from "vitest"
import { Database } from "../../lib/store/database/Database.ts"
import { scratch } from "../../lib/store/database/test-support/databases.ts"
import flows, { Reply } from "./flows.ts"

type Respond = (response: ServerResponse) => unknown

const key = "key-that-must-stay-secret"
const request = { customer: "customer@example.com", message: "Where is my order?" }

const completion =
  (message: object, reason = "stop"): Respond =>
  (response) =>
    response.end(JSON.stringify({ choices: [{ index: 0, finish_reason: reason, message }] }))
const status =
  (code: number, headers = {}): Respond =>
  (response) =>
    response
      .writeHead(code, { location: "/moved", ...headers })
      .end(JSON.stringify({ error: { message: `Bad key: ${key}` } }))

/** An engine whose model is a server on loopback. That gives the responses in turn, and then the last for ever. */
const openDesk = async (responses: Array<Respond>, settings = {}) => {
  const asked: Array<object> = []
  const server = createServer(async (incoming, response) => {
    asked.push({ url: incoming.url, authorization: incoming.headers.authorization, body: await json(incoming) })
    ;(responses.length > 1 ? responses.shift() : responses[0])!(response)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address() as { port: number }
  const env = { MODEL_BASE_URL: `http://127.0.0.1:${port}/v1/`, MODEL_NAME: "small", MODEL_API_KEY: key, ...settings }
  const engine = await createTestEngine(flows, { env })
  onTestFinished(engine.close)

  const stored = async () => {
    const { client } = await engine.runEffect(Database)
    return JSON.stringify([await client.entry.findMany(), await client.wait.findMany(), await client.plan.findMany()])
  }
  return { engine, server, asked, responses, stored }
}

it("asks for one draft, whatever restarts, and sends only what the reviewer made of it", async () => {
  const directory = scratch()
  vi.stubEnv("SIGNALBOX_DEMO_DIR", directory)
  const { engine, asked } = await openDesk([completion({ content: " It is on its way.\n" })])
  const run = await engine.start(Reply, request)
  await engine.restart()
  expect(await run.question()).toMatchObject({
    context: request,
    schema: { properties: { text: { default: "It is on its way." } } }
  })
  await run.answer({ send: true, text: "It arrives on Monday." })
  expect(await run.result()).toEqual({ sent: true, text: "It arrives on Monday." })

  const messages = [
    { role: "system", content: expect.stringContaining("support desk") },
    { role: "user", content: expect.stringContaining(request.message) }
  ]
  expect(asked).toEqual([
    { url: "/v1/chat/completions", authorization: `Bearer ${key}`, body: { model: "small", messages } }
  ])

  const declined = await engine.start(Reply, request)
  await declined.answer({ send: false, text: "It is on its way." })
  expect(await declined.result()).toMatchObject({ sent: false })
  const sent = readdirSync(join(directory, "outbox")).map((file) =>
    readFileSync(join(directory, "outbox", file), "utf8")
  )
  expect(sent).toEqual([JSON.stringify({ to: request.customer, text: "It arrives on Monday." })])
})

it("tries again after 429 and 5xx, across a restart, and gives up after six tries", async () => {
  const { engine, asked, responses, stored } = await openDesk([status(429), status(503), completion({ content: "Hi" })])
  const run = await engine.start(Reply, request)
  await engine.restart()
  expect(await run.waits()).toMatchObject([{ reason: "retry", message: "The model's endpoint answered 429." }])
  expect(asked).toHaveLength(1)
  await engine.skip("1 minute")
  expect((await run.question()).name).toBe("Review reply")
  expect(asked.splice(0)).toHaveLength(3)

  responses[0] = status(500)
  const doomed = await engine.start(Reply, request)
  await engine.skip("1 day")
  expect((await doomed.error())._tag).toBe("reply/ModelBusy")
  expect(asked).toHaveLength(6)
  expect(await stored()).toContain("answered 429")
  expect(await stored()).not.toContain(key)
})

it("fails at the first try, and says why, on any other bad reply", async () => {
  const logged = vi.spyOn(console, "log")
  onTestFinished(() => logged.mockRestore())
  const { engine, asked, responses, stored } = await openDesk([])
  const cases: Array<[Respond, string, string]> = [
    [status(401), "rejected", "answered 401. Check MODEL_API_KEY"],
    [status(404), "rejected", "MODEL_NAME"],
    [status(307), "rejected", "answered 307"],
    [completion({ content: null, refusal: "I cannot help." }), "refused", "I cannot help."],
    [completion({ content: "Dear" }, "content_filter"), "refused", "content filter"],
    [completion({ content: "Dear" }, "length"), "truncated", "token limit"],
    [completion({ content: " " }), "malformed", "no text"],
    [completion({ content: "a".repeat(10_001) }), "malformed", "10000 characters"],
    [(response) => response.end('{"choices":[{"message":{"content":"Dear'), "malformed", "not a chat completion"],
    [(response) => response.end('{"choices":[]}'), "malformed", "not a chat completion"]
  ]
  for (const [respond, code, message] of cases) {
    responses[0] = respond
    const run = await engine.start(Reply, request)
    expect(await run.error()).toMatchObject({ code, message: expect.stringContaining(message) })
  }
  expect(asked).toHaveLength(cases.length)
  expect((await stored()) + inspect(logged.mock.calls, { depth: null })).not.toContain(key)
})

it("waits as long as Retry-After says, across a restart, but not for ever", async () => {
  const busyFor = (wait: string) => status(429, { "retry-after": wait })
  const until = "Tue, 01 Jan 2030 00:30:00 GMT"
  const { engine, asked, responses } = await openDesk([busyFor("600"), busyFor(until), completion({ content: "Hi" })])
  const run = await engine.start(Reply, request)
  await engine.restart({ downtime: "599 seconds" })
  expect(asked).toHaveLength(1)
  await engine.skip("1 second")
  expect(await run.waits()).toMatchObject([{ wakeAt: new Date(until) }])
  await engine.skip("20 minutes")
  expect((await run.question()).name).toBe("Review reply")
  expect(asked.splice(0)).toHaveLength(3)

  for (const [wait, tries, tag] of [
    ["1", 6, "reply/ModelThrottled"],
    ["3601", 1, "reply/ModelThrottled"],
    ["soon", 6, "reply/ModelBusy"]
  ] as const) {
    responses[0] = busyFor(wait)
    const doomed = await engine.start(Reply, request)
    await engine.skip("1 day")
    expect([(await doomed.error())._tag, asked.splice(0).length]).toEqual([tag, tries])
  }
})

it("tries again after a connection that breaks, and gives up on one that is always refused", async () => {
  const breaks: Respond = (response) => response.write("{", () => response.destroy())
  const { engine, server } = await openDesk([breaks, completion({ content: "Hi" })])
  const run = await engine.start(Reply, request)
  await engine.skip("10 seconds")
  expect((await run.question()).name).toBe("Review reply")

  server.close().closeAllConnections()
  const doomed = await engine.start(Reply, request)
  expect(await doomed.waits()).toMatchObject([{ reason: "retry" }])
  await engine.skip("1 day")
  expect((await doomed.error()).message).toContain("connection to 127.0.0.1")
})

it("leaves a reply that never ends, to try again later", async () => {
  const { engine } = await openDesk([(response) => response.write("{")], { MODEL_TIMEOUT: "100 millis" })
  const run = await engine.start(Reply, request)
  expect(await run.waits()).toMatchObject([{ reason: "retry", message: expect.stringContaining("within 100 ms") }])
})

it("sends no key where none is set", async () => {
  const { engine, asked } = await openDesk([completion({ content: "Hi" })], { MODEL_API_KEY: undefined })
  await engine.start(Reply, request)
  expect(asked).toMatchObject([{ authorization: undefined }])
})

it.each([
  [{ MODEL_BASE_URL: undefined }, "Set MODEL_BASE_URL"],
  [{ MODEL_BASE_URL: "localhost:8080" }, "MODEL_BASE_URL must be an http or https URL"],
  [{ MODEL_BASE_URL: `http://me:${key}@127.0.0.1/v1` }, "must hold no credentials"],
  [{ MODEL_NAME: "" }, "Set MODEL_NAME"],
  [{ MODEL_API_KEY: `${key}\n` }, "MODEL_API_KEY has a space, a line break"],
  [{ MODEL_TIMEOUT: "soon" }, "MODEL_TIMEOUT must be a duration"]
])("does not load with %j", async (settings, message) => {
  const error = await openDesk([], settings).catch((thrown) => thrown)
  expect(error.message).toContain(message)
  expect(inspect(error)).not.toContain(key)
})
