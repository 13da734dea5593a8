import { expect, test, vi } from "vitest"
import { serveCommands } from "../test-support/shell.ts"
import { answerTask } from "./answer.ts"
import { listFlows } from "./listFlows.ts"
import { listRuns } from "./listRuns.ts"
import { gather } from "./pages.ts"
import { showRun } from "./showRun.ts"
import { listTasks, showTask } from "./showTasks.ts"
import { startRun } from "./start.ts"
import { cancelRun, quarantineRun, resolveRollbacks, signalRun } from "./steer.ts"
import { watchRun } from "./watch.ts"

const saying = (words) => expect.stringContaining(words)

test("a run that owes a rollback is listed and shown as such, until it is resolved", async () => {
  const { command, api, database } = await serveCommands()
  for (const id of ["owing", "other"]) await api.startRun({ flow: "Fail", payload: { typed: true }, id })
  await command(watchRun, { id: "owing" })
  await database.run.update({ where: { id: "owing" }, data: { owedRollbacks: 1 } })
  const listed = async () => (await command(listRuns, { status: [], limit: 10, rollbackOwed: true })).stdout
  expect(await listed()).toMatch(/^ID.*\nowing.*a rollback did not run.*\n$/)
  expect((await command(showRun, { id: "owing" })).stdout).toContain("signalbox runs resolve-rollbacks")
  expect(await command(resolveRollbacks, { id: "owing", note: "Rang the hotel" })).toMatchObject({ code: 0 })
  expect(await listed()).not.toContain("owing")
})

test("the exit code says how a run ended, or why the command could not tell", async () => {
  const { command, api } = await serveCommands()
  const start = (flow, payload, more) => command(startRun, { flow, payload, ...more })

  expect(await start("Echo", `{"value":[1]}`, { wait: true })).toMatchObject({ code: 0, stdout: "[\n  1\n]\n" })
  const long = JSON.stringify({ value: "x".repeat(70_000) })
  expect((await start("Echo", long, { wait: true })).stdout).toHaveLength(70_003)
  expect(await start("Fail", `{"typed":true}`, { wait: true })).toEqual({
    code: 3,
    stdout: "",
    stderr: saying("no funds")
  })

  expect(await start("Wait", undefined, { id: "w" })).toEqual({ code: 0, stdout: "w\n", stderr: "" })
  expect(await start("Wait", undefined, { id: "w" })).toEqual({
    code: 0,
    stdout: "w\n",
    stderr: saying("there already")
  })
  expect(await command(watchRun, { id: "w", timeout: "0.05s" })).toMatchObject({ code: 6, stdout: "" })
  await command(quarantineRun, { id: "w", reason: "Odd" })
  expect(await command(watchRun, { id: "w" })).toMatchObject({ code: 5, stderr: saying("Odd") })
  await command(cancelRun, { id: "w" })
  await expect.poll(() => api.getRun("w")).toMatchObject({ status: "cancelled" })
  const cancelled = await command(watchRun, { id: "w", json: true })
  expect([cancelled.code, JSON.parse(cancelled.stdout).status]).toEqual([4, "cancelled"])

  await start("Wait", undefined, { id: "s" })
  const watching = command(watchRun, { id: "s" })
  await command(signalRun, { id: "s", name: "go", file: "-" }, { piped: `"now"` })
  expect(await watching).toMatchObject({ code: 0, stdout: `"now"\n` })

  const missing = await command(showRun, { id: "none", json: true })
  expect([missing.code, JSON.parse(missing.stdout).code]).toEqual([1, "run_not_found"])
  expect(await start("Echo", `{"value":9007199254740993}`)).toMatchObject({
    code: 2,
    stderr: saying("would be changed")
  })
  const wordy = await command(cancelRun, { id: "s", reason: "x".repeat(100_000) })
  expect(wordy).toMatchObject({ code: 2, stderr: saying("reason") })
  const stranger = await command(listFlows, {}, { env: { SIGNALBOX_TOKEN: "wrong" } })
  expect(stranger).toEqual({ code: 1, stdout: "", stderr: saying("SIGNALBOX_TOKEN") })
  const withPassword = await command(listFlows, { url: "http://me:hunter2@127.0.0.1" })
  expect([withPassword.code, withPassword.stderr.includes("hunter2")]).toEqual([2, false])

  vi.stubGlobal("fetch", () => Promise.reject(new TypeError("fetch failed", { cause: new Error("other side closed") })))
  expect(await start("Wait")).toEqual({ code: 7, stdout: "", stderr: saying("may have been carried out") })
})

test("answers are typed as people would type them, and nobody's text steers the terminal", async () => {
  const { command, api, reaches } = await serveCommands()
  const ask = async (request) => (await api.startRun({ flow: "Ask", payload: { request } })).id
  const answered = async (request, input, shell) => {
    const run = await ask(request)
    const { code, stderr } = await command(answerTask, { run, ...input }, shell)
    return code === 0 ? (await reaches(run, "completed")).result : stderr
  }
  const select = { kind: "select", options: ["Europe", "007"] }

  expect(await answered({}, { first: "Yes" })).toBe(true)
  expect(await answered({}, { first: "n" })).toBe(false)
  expect(await answered({}, { first: "maybe" })).toContain("yes or no")
  expect(await answered({}, { first: "yes", name: "other" })).toContain("no open question")
  expect(await answered(select, { first: "europe" })).toBe("Europe")
  expect(await answered(select, { first: "7" })).toContain(`"Europe", "007"`)
  expect(await answered({ kind: "ask" }, { first: "true" })).toBe("true")
  expect(await answered({ kind: "ask" }, { file: "-" }, { piped: "\uFEFFone\r\ntwo\r\n" })).toBe("one\ntwo")
  expect(await answered({ kind: "ask" }, { first: "-" }, { piped: "text" })).toContain("--file -")
  expect(await answered({ kind: "json" }, { first: `{"a":1}` })).toEqual({ a: 1 })

  const nasty = "\u001b]0;title\u0007\u009b2J\u202eevil\rover"
  const run = await ask({ prompt: nasty, context: { nasty } })
  await reaches(run, "suspended")
  const [{ id }] = (await api.listTasks({ run })).items
  const shown = [[listTasks], [showTask, { id }], [showRun, { id: run }], [showTask, { id, json: true }]]
  for (const [act, input] of shown) {
    const { stdout } = await command(act, input)
    expect(stdout).toContain("\\u202eevil")
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u)
  }
  expect((await command(answerTask, { first: id, second: "yes" })).code).toBe(0)
  expect((await command(answerTask, { first: id, second: "no" })).code).toBe(1)

  const first = JSON.parse((await command(listRuns, { limit: 7, json: true })).stdout)
  const rest = JSON.parse((await command(listRuns, { cursor: first.nextCursor, json: true })).stdout)
  expect([first.items.length, rest.items.length, rest.nextCursor]).toEqual([7, 4, null])
})

test("a run with no question of its own says what it waits for", async () => {
  const { command, run } = await serveCommands()
  const { id, children } = await run("Parent", {}, "suspended")
  expect(await command(answerTask, { run: id, first: "yes" })).toMatchObject({
    code: 1,
    stderr: saying(`waits for the run ${children[0].id}`)
  })
})

test("an empty page with a cursor does not end a list", async () => {
  const pages = {
    start: { items: [], nextCursor: "a" },
    a: { items: [1], nextCursor: "b" },
    b: { items: [], nextCursor: "c" },
    c: { items: [2], nextCursor: "d" }
  }
  expect(await gather({ limit: 2 }, async ({ cursor = "start" }) => pages[cursor])).toEqual({
    items: [1, 2],
    nextCursor: "d"
  })
})
