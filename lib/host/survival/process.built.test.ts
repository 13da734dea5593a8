import { expect, test, vi } from "vitest"
import { flowsFile } from "../test-support/servers.ts"
import { makeSite } from "./test-support/site.ts"

vi.setConfig({ testTimeout: 300_000 })
const patiently = { timeout: 60_000 }

test("SIGTERM records the step in flight and starts no other, and the next start goes on with no crash counted", async () => {
  const site = await makeSite()
  const first = await site.serve()
  const [response] = await Promise.all([
    site.outside.nextRequest(),
    first.api.startRun({ flow: "two-steps", id: "run", payload: { url: site.outside.url } })
  ])
  first.child.kill("SIGTERM")
  await first.printed(/(Waiting up to)/)
  response.end("paid")

  expect((await first.ended).code).toBe(0)
  expect(site.calls).toEqual(["/first"])
  expect(site.query(`SELECT "status", "owner" FROM "Run"`)).toEqual([["pending", null]])

  const [next, second] = await Promise.all([site.outside.nextRequest(), site.serve()])
  expect(site.query(`SELECT "crashes" FROM "Run"`)).toEqual([[0]])
  next.end("done")
  expect(await second.resultOf("run")).toBe("done")
  expect(site.calls).toEqual(["/first", "/second-after-paid"])
})

test("a run killed between two steps is never shown as running with no driver, and goes on after a restart", async () => {
  const site = await makeSite()
  const first = await site.serve({ DIE_BETWEEN_STEPS: "yes" })
  const [response] = await Promise.all([
    site.outside.nextRequest(),
    first.api.startRun({ flow: "two-steps", id: "run", payload: { url: site.outside.url } })
  ])
  site.replyToAll("done")
  response.end("paid")
  await first.ended
  expect([first.child.signalCode, site.calls]).toEqual(["SIGKILL", ["/first"]])
  await expect(first.api.health()).rejects.toMatchObject({ code: "unreachable" })

  const withoutTheFlow = await site.serve({}, flowsFile)
  await expect
    .poll(() => withoutTheFlow.api.getRun("run"), patiently)
    .toMatchObject({ status: "suspended", waitReason: "not_registered" })
  withoutTheFlow.child.kill("SIGKILL")
  await withoutTheFlow.ended

  expect(await (await site.serve()).resultOf("run")).toBe("done")
  expect(site.calls).toEqual(["/first", "/second-after-paid"])
})

test("a flow that kills its process is quarantined after five deaths, and a bystander that died with it completes", async () => {
  const site = await makeSite()
  const first = await site.serve()
  const begin = (flow: string) =>
    Promise.all([
      site.outside.nextRequest(),
      first.api.startRun({ flow, id: flow, payload: { url: `${site.outside.url}/${flow}` } })
    ])
  const [poisoned] = await begin("poison")
  await begin("bystander")
  site.outside.server.on("request", (request, response) => request.url === "/poison" && response.end())
  poisoned.end()
  await first.ended

  for (let death = 2; death <= 5; death++) {
    const { child, ended } = site.launch()
    await ended
    expect(child.signalCode).toBe("SIGKILL")
    expect(site.query(`SELECT "crashes" FROM "Run" WHERE "id" = 'poison'`)).toEqual([[death - 1]])
  }

  site.outside.server.on("request", (request, response) => request.url === "/bystander" && response.end("safe"))
  const { api, resultOf } = await site.serve()
  expect(await resultOf("bystander")).toBe("safe")
  expect(await api.getRun("poison")).toMatchObject({ status: "quarantined", quarantine: { cause: "crash_loop" } })
  expect(site.calls.filter((path) => path === "/poison")).toHaveLength(5)
})

test.each([
  ["America/Los_Angeles", 480],
  ["Asia/Kathmandu", -345]
])("in %s, a sleep of 2 s is due 2,000 ms on, and does not end before that", async (TZ, offset) => {
  const site = await makeSite()
  const { api, resultOf } = await site.serve({ TZ })
  const askedAt = Date.now()
  await api.startRun({ flow: "nap", id: "run", payload: {} })
  const woke = await resultOf("run")
  expect(woke.offset).toBe(offset)

  const [[fellAsleepAt]] = site.query(
    `SELECT "exit" ->> 'value' FROM "Entry" WHERE "kind" = 'outcome' AND "data" ->> 'action' = 'system/now'`
  )
  expect(site.query(`SELECT "wakeAt" FROM "Wait" WHERE "reason" = 'timer'`)).toEqual([[fellAsleepAt + 2_000]])
  // These compare the server's times with this process's, so that an offset in either direction shows.
  const times = [askedAt, fellAsleepAt, fellAsleepAt + 2_000, woke.at, Date.now()]
  expect(times).toEqual(times.toSorted((a, b) => a - b))
})
