import { once } from "node:events"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { inspect } from "node:util"
import { expect, it, onTestFinished, vi } from "vitest"
import { completion, key, type Respond, status, withMockModel } from "../model/test-support/mockModel.ts"
import flows, { Reply } from "./flows.ts"

const request = { customer: "customer@example.com", message: "Where is my order?" }

const openDesk = (responses: Array<Respond>, settings = {}) => withMockModel(flows, responses, settings)

it("asks for one draft, whatever restarts, and sends only what the reviewer made of it", async () => {
  const { engine, asked, directory } = await openDesk([completion({ content: " It is on its way.\n" })])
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

it("tries again after 429 and 5xx, across a restart, and gives up in the end", async () => {
  const { engine, asked, responses, stored } = await openDesk([status(429), status(503), completion({ content: "Hi" })])
  const run = await engine.start(Reply, request)
  await engine.skip("5 seconds")
  await engine.restart()
  expect(await run.waits()).toMatchObject([{ reason: "retry", message: expect.stringContaining("answered 503") }])
  expect(asked).toHaveLength(2)
  await engine.skip("1 minute")
  expect((await run.question()).name).toBe("Review reply")
  expect(asked.splice(0)).toHaveLength(3)

  responses[0] = status(500)
  const doomed = await engine.start(Reply, request)
  await engine.skip("1 day")
  expect(await doomed.error()).toMatchObject({ code: "threw", message: expect.stringContaining("answered 500") })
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
    [
      completion({ tool_calls: [{ id: "1", type: "function", function: { name: "x", arguments: "" } }] }),
      "malformed",
      "none was offered"
    ],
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
  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString()
  const { engine, asked, responses } = await openDesk([
    busyFor("600"),
    busyFor(inAnHour),
    completion({ content: "Hi" })
  ])
  const run = await engine.start(Reply, request)
  await engine.restart({ downtime: "599 seconds" })
  expect(asked).toHaveLength(1)
  await engine.skip("50 minutes")
  expect(asked).toHaveLength(2)
  await engine.skip("11 minutes")
  expect((await run.question()).name).toBe("Review reply")

  responses[0] = busyFor("86400")
  expect(await (await engine.start(Reply, request)).error()).toMatchObject({ code: "threw" })
  responses[0] = busyFor("soon")
  const vague = await engine.start(Reply, request)
  await engine.skip("5 seconds")
  expect(await vague.waits()).toMatchObject([{ reason: "retry" }])
})

it("tries again after a connection that breaks, or is refused", async () => {
  const breaks: Respond = (response) => response.write("{", () => response.destroy())
  const { engine, server } = await openDesk([breaks, completion({ content: "Hi" })])
  const run = await engine.start(Reply, request)
  await engine.skip("10 seconds")
  expect((await run.question()).name).toBe("Review reply")

  server.close().closeAllConnections()
  const refused = await engine.start(Reply, request)
  await engine.skip("5 seconds")
  expect(await refused.waits()).toMatchObject([{ reason: "retry", message: expect.stringContaining("ECONNREFUSED") }])
})

it("leaves a reply that never ends, to try again later", async () => {
  const { engine, server } = await openDesk([(response) => response.write("{"), completion({ content: "Hi" })])
  const [run] = await Promise.all([engine.start(Reply, request), once(server, "request")])
  await engine.skip("125 seconds")
  expect((await run.question()).name).toBe("Review reply")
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
  [{ MODEL_API_KEY: `${key}\n` }, "MODEL_API_KEY has a space, a line break"]
])("does not load with %j", async (settings, message) => {
  const error = await openDesk([], settings).catch((thrown) => thrown)
  expect(error.message).toContain(message)
  expect(inspect(error)).not.toContain(key)
})
