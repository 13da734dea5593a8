import { join } from "node:path"
import { expect, test } from "vitest"
import { makeClient } from "../api/client.ts"
import { startCollector } from "../host/monitor/test-support/collector.ts"
import { flowsFile, launch, signalbox, token, upstream } from "../host/test-support/servers.ts"
import { scratch, scratchFile } from "../store/database/test-support/databases.ts"

const messagesIn = (output) =>
  output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).message)

test("a worker takes over a console's database, serves probes while it drains, and sends its last spans and JSON logs", async () => {
  const [{ url, nextRequest }, collector] = await Promise.all([upstream(), startCollector()])
  const flags = [flowsFile, "--database", `file:${scratchFile()}`, "--log-format", "json"]
  const env = { SIGNALBOX_METRICS_TOKEN: "scraper" }
  const scrape = async (origin) =>
    (await fetch(`${origin}/api/metrics`, { headers: { authorization: "Bearer scraper" } })).text()
  const server = launch([...signalbox, "start", ...flags, "--max-active-runs", "3"], { env })
  const baseUrl = await server.printed(/running at (http:[^"]+)"/)
  const api = makeClient({ baseUrl, token })
  await Promise.all([nextRequest(), api.startRun({ flow: "Download", payload: { text: url } })])
  expect(await scrape(baseUrl)).toContain("signalbox_active_runs 1\n")
  expect((await api.listWorkers()).items).toMatchObject([{ pid: server.child.pid, active: 1, capacity: 3 }])
  server.child.kill("SIGKILL")
  expect(messagesIn((await server.ended).stdout)).toEqual([
    `Signalbox is running at ${baseUrl}`,
    "To sign in, run signalbox admin-link."
  ])

  const asked = nextRequest()
  const worker = launch([...signalbox, "worker", ...flags], {
    env: { ...env, ...collector.env }
  })
  const origin = await worker.printed(/serves probes at (http:[^"]+)"/)
  const statusOf = async (path) => (await fetch(`${origin}/api/${path}`)).status
  const response = await asked
  expect(await Promise.all(["live", "ready", "metrics", "v1/runs"].map(statusOf))).toEqual([200, 200, 401, 404])
  worker.child.kill("SIGTERM")
  await worker.printed(/(Waiting up to)/)
  expect(await Promise.all(["live", "ready"].map(statusOf))).toEqual([200, 503])
  response.end("done")

  const { code, stdout, stderr } = await worker.ended
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" })
  expect(messagesIn(stdout.replace("The flows are closed.\n", ""))).toHaveLength(2)
  expect(collector.spans().map(({ name }) => name)).toEqual(["DownloadStep", "Download"])
})

test("a backup of a worker that never stops writing restores to files that fit the record", async () => {
  const busyFlows = join(flowsFile, "../busyFlows.ts")
  const work = (database, env = {}) =>
    launch([...signalbox, "worker", busyFlows, "--database", database], { env: { SIGNALBOX_PORT: "", ...env } })
  const [database, backup] = [`file:${scratchFile()}`, join(scratch(), "backup")]
  const live = work(database, { BUSY: "yes" })
  expect(await live.printed(/(Signalbox worker.*)\n/)).toBe("Signalbox worker is running with 1 flow")
  await live.printed(/(Busy)/)
  expect(await launch([...signalbox, "backup", backup, "--database", database]).ended).toEqual({
    code: 0,
    stdout: `Backed up 4 runs to ${backup}/test.db\n`,
    stderr: ""
  })
  live.child.kill("SIGKILL")
  expect((await live.ended).stdout).not.toMatch(/Ended|cannot be written/)
  expect(await work(`file:${backup}/test.db`).printed(/Ended: (.*)\n/)).toBe("Success Success Success Success")
})

test("a database's password is never printed, wherever its URL is put", async () => {
  const { port } = await upstream()
  const url = `postgres://me:hunter2@127.0.0.1:${port}/db`
  const mistakes = [
    ["worker", flowsFile, "--database", url],
    ["worker", flowsFile, url],
    ["worker", url],
    ["copy", url, url]
  ]
  for (const { code, stdout, stderr } of await Promise.all(
    mistakes.map((args) => launch([...signalbox, ...args]).ended)
  )) {
    expect([code > 0, stdout, stderr.length > 0, stderr.includes("hunter2")]).toEqual([true, "", true, false])
  }
})
