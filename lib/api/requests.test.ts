import { expect, onTestFinished, test, vi } from "vitest"
import { hideTable } from "../store/database/test-support/damage.ts"
import { makeClient } from "./client.ts"
import { asAdmin, origin, refusal, serve } from "./test-support/serve.ts"

const runs = "/api/v1/runs"
const echo = (json) => `{"flow":"Echo","payload":{"value":${json}}}`
const mebibyte = 1024 * 1024

test.each(['"a\\u0000b"', '"\\ud800"', '{"__proto__":{"a":1}}', "false", "0", '""', "null"])(
  "%s arrives and comes back exactly",
  async (json) => {
    const box = await serve()
    const { id } = await (await box.post(runs, echo(json))).json()
    const run = await box.reaches(id, "completed")
    expect([JSON.stringify(run.payload.value), JSON.stringify(run.result)]).toEqual([json, json])
  }
)

test("a byte-order mark and a careless content type are accepted", async () => {
  const box = await serve()
  const headers = { ...asAdmin, "content-type": "application/x-www-form-urlencoded" }
  const { id } = await (await box.post(runs, `\uFEFF${echo('"é"')}`, headers)).json()
  expect((await box.reaches(id, "completed")).result).toBe("é")
})

test.each([
  ["a number that would be rounded", echo("9007199254740993"), 422, /9007199254740993 at payload\.value/],
  ["a number that would overflow", echo("[1e999]"), 422, /payload\.value\[0\]/],
  ["a trailing comma", echo("[1,]"), 400, /trailing comma/],
  ["another encoding", Buffer.from(echo('"é"'), "latin1"), 400, /UTF-8/],
  ["half of the JSON", '{"flow":', 400, /not valid JSON/],
  ["deep nesting", echo("[".repeat(3000) + "]".repeat(3000)), 422, /deep/],
  ["a missing field", '{"payload":{}}', 422, /flow/],
  ["a misspelt field", '{"flow":"Wait","payload":{},"kye":"1"}', 422, /kye/],
  ["a payload that does not fit the flow", '{"flow":"Choose","payload":{"left":1}}', 422, /left/],
  ["an unknown flow", '{"flow":"Nope","payload":{}}', 404, /no flow/],
  ["an id that no URL can hold", '{"flow":"Wait","payload":{},"id":".."}', 422, /id/]
])("a body with %s is refused with the cause, and starts nothing", async (_, body, status, message) => {
  const box = await serve()
  const reply = await refusal(box.post(runs, body))
  expect(reply).toEqual({ status, code: expect.any(String), message: expect.stringMatching(message) })
  expect((await box.api.listRuns()).items).toEqual([])
})

test("a body that is too large is refused without being read to its end", async () => {
  const box = await serve()
  let sent = 0
  const endless = () =>
    new ReadableStream({ pull: (stream) => (sent++, stream.enqueue(new Uint8Array(mebibyte))) }, { highWaterMark: 0 })

  const declared = { ...asAdmin, "content-length": String(9 * mebibyte) }
  expect(await refusal(box.post(runs, endless(), declared))).toMatchObject({ status: 413, code: "body_too_large" })
  expect(sent).toBe(0)
  expect(await refusal(box.post(runs, endless()))).toMatchObject({ status: 413, code: "body_too_large" })
  expect(sent).toBe(9)
  expect((await box.post("/api/auth/sign-in", " ".repeat(20_000), {})).status).toBe(413)
})

test("a value of several mebibytes is taken and shown whole", async () => {
  const box = await serve()
  const value = "x".repeat(7 * mebibyte)
  expect((await box.run("Echo", { value }, "completed")).result === value).toBe(true)
})

test("each id addresses only its own run", async () => {
  const box = await serve()
  const ids = [
    "eu/7 #?é",
    "a/b",
    "a%2Fb",
    "a%252Fb",
    "a",
    "A",
    "a;b",
    "a+b",
    "a b",
    "%",
    "x".repeat(256),
    "é".repeat(256)
  ]
  for (const id of ids) expect((await box.run("Wait", {}, "suspended", { id })).id).toBe(id)
  await expect(box.api.interrupt("a\u0000b")).rejects.toMatchObject({ status: 404 })
  for (const [done, id] of ids.entries()) {
    expect((await box.api.interrupt(id)).id).toBe(id)
    await box.reaches(id, "cancelled")
    const { items } = await box.api.listRuns({ status: "suspended" })
    expect(items.map((run) => run.id).toReversed()).toEqual(ids.slice(done + 1))
  }
})

test("an unknown decision is refused with the choices", async () => {
  const box = await serve()
  const { status, message } = await refusal(box.post(`${runs}/a/steps/b/decide`, '{"decision":"maybe"}'))
  expect([status, message]).toEqual([422, expect.stringMatching(/"happened".*"did_not_happen".*"fail"/)])
})

test("resume and interrupt take an empty body", async () => {
  const box = await serve()
  const { id } = await box.run("Park", {}, "suspended")
  expect((await box.post(`${runs}/${id}/resume`)).status).toBe(200)
  expect((await box.post(`${runs}/${id}/interrupt`, "")).status).toBe(200)
})

test.each([
  ["/api/v1/nothing", 404, "route_not_found"],
  ["/api/v1/runs/%E0%A4", 404, "route_not_found"],
  ["/api/v1/runs/nobody", 404, "run_not_found"],
  ["/api/v1/tasks/1e0", 404, "task_not_found"],
  ["/api/v1/tasks/99999999999999999999", 404, "task_not_found"],
  ["/api/v1/runs?status=sleepy", 400, "invalid_query"],
  ["/api/v1/runs?limit=0", 400, "invalid_query"],
  ["/api/v1/runs?cursor=abc", 400, "bad_cursor"]
])("GET %s gives %i with a code and a message", async (path, status, code) => {
  const box = await serve()
  expect(await refusal(box.send(path, { headers: asAdmin }))).toEqual({ status, code, message: expect.any(String) })
})

test("a defect is logged, and the caller learns nothing of it", async () => {
  const box = await serve()
  const log = vi.spyOn(console, "log").mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  await hideTable(box.database, "Assignment")
  await expect(box.api.listTasks()).rejects.toMatchObject({
    status: 500,
    code: "internal_error",
    message: "The server failed to handle this request. Its log has the cause."
  })
  expect(log.mock.calls.flat().join(" ")).toContain("Assignment")
})

test("the client explains a server that is down, and a proxy that answers for it", async () => {
  const through = (fetch) => makeClient({ baseUrl: origin, fetch }).me()
  await expect(through(() => Promise.reject(new TypeError()))).rejects.toMatchObject({ status: 0, code: "unreachable" })
  const page = new Response("<h1>Bad gateway</h1>", { status: 502 })
  await expect(through(async () => page)).rejects.toMatchObject({ status: 502, code: "bad_reply" })
})
