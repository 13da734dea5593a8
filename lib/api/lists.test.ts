import { expect, test } from "vitest"
import { refuseInserts } from "../store/database/test-support/damage.ts"
import { onPostgres } from "../store/database/test-support/postgres.ts"
import { forgetRuns } from "../store/listing/intake.ts"
import { plansOf } from "./test-support/plans.ts"
import { analyse, seed } from "./test-support/seed.ts"
import { serve } from "./test-support/serve.ts"

const day = 86_400_000
const now = Date.now()

const seeded = async (count) => {
  const box = await serve({ begin: false })
  await seed(box.database, count, now)
  return box
}

const everyId = async (api, query) => {
  const ids = []
  for (let cursor; cursor !== null;) {
    const page = await api.listRuns({ ...query, cursor })
    ids.push(...page.items.map((run) => run.id))
    cursor = page.nextCursor
  }
  return ids
}

/** Each filter, and the same in plain code. */
const filters = [
  { filter: { status: ["failed", "quarantined"] }, matches: (run) => ["failed", "quarantined"].includes(run.status) },
  { filter: { flow: "migration" }, matches: (run) => run.flow === "migration" },
  {
    filter: { flow: "export", status: "completed" },
    matches: (run) => run.flow === "export" && run.status === "completed"
  },
  {
    filter: { flow: "refund", status: ["failed", "pending"] },
    matches: (run) => run.flow === "refund" && /^(failed|pending)$/.test(run.status)
  },
  { filter: { waitReason: "approval" }, matches: (run) => run.waitReason === "approval" },
  { filter: { overdue: true }, matches: (run) => run.waitReason === "approval" && run.updatedAt <= now - day },
  { filter: { cause: "plan_changed" }, matches: (run) => run.status === "quarantined" && run.unknownOutcomes === 0 },
  { filter: { unknown: true }, matches: (run) => run.unknownOutcomes > 0 },
  {
    filter: { fault: "Timeout", endedFrom: now - 15 * day },
    matches: (run) => run.fault === "Timeout" && run.finishedAt >= now - 15 * day
  },
  {
    filter: { from: now - 21 * day, to: now - 20 * day },
    matches: (run) => run.createdAt >= now - 21 * day && run.createdAt < now - 20 * day
  },
  { filter: { q: "ORDER-100123" }, matches: (run) => run.key.includes("order-100123") },
  { filter: { q: "ze", status: "failed" }, matches: (run) => run.input.includes("ze") && run.status === "failed" },
  { filter: { q: "pp" }, matches: (run) => run.input.includes("pp") },
  { filter: { q: "damaged grace" }, matches: (run) => run.input.includes("grace") && run.input.includes("damaged") }
]

/** Each part is common, and no run has both. */
const apart = [
  { waitReason: "approval", unknown: true },
  { flow: "archive", waitReason: "approval" },
  { flow: "archive", q: "damaged" },
  { q: "damaged twice" },
  { q: "arrivered" }
]

test("every filter gives exactly its runs in every order, page by page, and counts them", async () => {
  const { api, database } = await seeded(2_000)
  const inputs = await database.entry.findMany({ orderBy: { runNo: "asc" } })
  const runs = (await database.run.findMany({ orderBy: { no: "asc" } })).map((run, at) => ({
    ...run,
    input: inputs[at].input
  }))
  const orders = {
    oldest: runs,
    newest: runs.toReversed(),
    updated: runs.toReversed().toSorted((a, b) => b.updatedAt - a.updatedAt)
  }
  for (const { filter, matches } of filters) {
    const about = JSON.stringify(filter)
    expect(runs.some(matches), about).toBe(true)
    expect(await api.countRuns(filter), about).toEqual({
      count: runs.filter(matches).length,
      capped: false,
      asOf: 2_000
    })
    for (const [sort, ordered] of Object.entries(orders)) {
      const wanted = ordered.filter(matches).map((run) => run.id)
      expect(await everyId(api, { ...filter, sort, limit: 20 }), `${about} ${sort}`).toEqual(wanted)
      if (wanted.length > 100) continue
      expect(await everyId(api, { ...filter, sort, limit: 9, quick: true }), `${about} ${sort} quick`).toEqual(wanted)
    }
  }
  for (const none of [
    { q: "zq" },
    { q: "~" },
    { q: "xylophone" },
    { to: 0 },
    ...apart,
    { status: "completed", fault: "Timeout" }
  ]) {
    expect(await api.listRuns(none)).toEqual({ items: [], nextCursor: null })
  }
}, 60_000)

test("no statement behind a list or the overview scans a table that grows with the runs", async () => {
  // PostgreSQL is right to scan a table of a few pages.
  const box = await seeded(onPostgres ? 12_000 : 600)
  await box.api.getOverview()
  await analyse(box.database)
  const steps = await plansOf(box.database, async () => {
    for (const filter of [{}, ...filters.map(({ filter }) => filter), ...apart]) {
      for (const sort of ["newest", "oldest", "updated"])
        await box.api.listRuns({ ...filter, sort, limit: 2, quick: true })
      if (!onPostgres) await box.api.listRuns({ ...filter, limit: 2 })
    }
    await box.api.getOverview()
    await box.api.listFlows()
  })
  const scan =
    /^SCAN (main\.)?(Run|r|RunText|Wait|w|Entry|e|Quarantine|Tally)\b|AUTOMATIC|Seq Scan on "(Run|RunText|RunSearch|Entry)"/
  expect(steps.filter((step) => scan.test(step))).toEqual([])
  const indexes = [
    "Run_status_no",
    "Run_flow_no",
    "Run_flow_status_no",
    "Run_status_updatedAt",
    "Run_fault_no",
    "Run_unknown",
    "Wait_open",
    "Quarantine_cause_runNo"
  ]
  // Parked runs are too few here for PostgreSQL to need the last two.
  for (const index of onPostgres ? indexes.slice(0, -2) : indexes) {
    expect(steps.join("\n")).toMatch(new RegExp(`(^SEARCH .* INDEX |Index .*(using|on) ")${index}_idx`, "m"))
  }
  expect(steps.join("\n")).toMatch(onPostgres ? /RunSearch_trigrams_idx/ : /RunSearch VIRTUAL TABLE INDEX \d+:M/)
}, 60_000)

test("a quick page stops early where common filters never hold together, and its cursor leads to the rest", async () => {
  const { api, database } = await seeded(2_000)
  await database.run.updateMany({ where: { no: 1 }, data: { flow: "archive" } })
  await database.entry.updateMany({ where: { runNo: 1 }, data: { input: '"damaged twice"' } })
  for (const filter of [{ flow: "archive", q: "damaged" }, { q: "damaged twice" }]) {
    for (const sort of ["newest", "updated"]) {
      const { items, nextCursor } = await api.listRuns({ ...filter, sort, limit: 5, quick: true })
      expect({ items, nextCursor }).toEqual({ items: [], nextCursor: expect.any(String) })
      const whole = await api.listRuns({ ...filter, sort, limit: 5 })
      expect(whole).toMatchObject({ items: [{ key: "order-1000001" }], nextCursor: null })
      expect(await api.listRuns({ ...filter, sort, cursor: nextCursor })).toEqual(whole)
    }
  }
})

test("a search finds a run at once, by any text in its id or payload, however odd", async () => {
  const box = await serve()
  const texts = [
    "ΟΔΥΣΣΕΥΣ",
    "東京",
    '"quoted" OR *',
    "100%_",
    "😀",
    "a\u0000b",
    "2030-01-02T03:04:05.000Z",
    "o'b\\&:*!"
  ]
  for (const [at, text] of texts.entries())
    await box.api.startRun({ flow: "Echo", payload: { value: [{ text }] }, id: `r${at}` })
  await box.api.startRun({ flow: "Echo", payload: { value: ["x".repeat(100_000), { cents: 4242 }] }, id: "eu/7 #?é" })
  const found = (q) => everyId(box.api, { q })
  for (const [at, text] of texts.entries()) expect(await found(text), text).toContain(`r${at}`)
  expect([await found("οδυσ"), await found("京"), await found("%_")]).toEqual([["r0"], ["r1"], ["r3"]])
  expect([await found("4242"), await found("EU/7 #?É")]).toEqual([["eu/7 #?é"], ["eu/7 #?é"]])
})

test("a run that is forgotten leaves nothing in the search index, and the others are still found", async () => {
  const { api, database } = await seeded(20)
  expect(await everyId(api, { q: "zeppelin" })).toHaveLength(1)
  await database.$transaction(async (tx) => {
    await forgetRuns(tx, [7, 999])
    await tx.run.delete({ where: { no: 7 } })
  })
  const indexed = onPostgres
    ? database.$queryRaw`SELECT 1 FROM "RunSearch" WHERE trigrams @@ 'zep'::tsquery`
    : database.$queryRaw`SELECT term FROM RunSearchTerm WHERE term = 'zep'`
  expect([await indexed, await database.runText.count()]).toEqual([[], 19])
  expect(await everyId(api, { q: "example.com" })).toHaveLength(19)
})

test("a parked row says what it waits for and until when, and a quarantined row its cause", async () => {
  const box = await serve()
  await box.run("Ask", { request: { timeoutMs: 3_600_000 } }, "suspended")
  await box.run("Retry", {}, "suspended")
  await box.run("Wait", {}, "suspended")
  await box.api.quarantine((await box.run("Nap", {}, "suspended")).id, "Looks odd")
  const wakeAt = expect.any(Number)
  expect((await box.api.listRuns({ sort: "oldest" })).items).toMatchObject([
    { wait: { reason: "approval", subject: "review", wakeAt } },
    { wait: { reason: "retry", subject: "Flake", attempt: 1, wakeAt } },
    { wait: { reason: "event", signal: "go" } },
    { held: { cause: "operator", message: "Looks odd" } }
  ])
})

test("the overview counts each start and end once, across a restart, and its filters list what it counts", async () => {
  const first = await serve()
  await first.run("Fail", { typed: true }, "failed")
  await first.run("Fail", { typed: true }, "failed")
  await first.run("Hold", {}, "suspended")
  await first.run("Retry", {}, "suspended")
  const [heard, unheard, held] = [
    await first.run("Wait", {}, "suspended"),
    await first.run("Wait", {}, "suspended"),
    await first.run("Nap", {}, "suspended")
  ]
  const asking = await first.run("Ask", { request: {} }, "suspended")
  await first.database.wait.update({ where: { id: Number(asking.waits[0].id) }, data: { openedAt: now - 2 * day } })
  await first.api.quarantine(held.id, "Looks odd")
  expect((await first.api.getOverview()).totals).toEqual({ started: 8, completed: 0, failed: 2, cancelled: 0 })
  await first.api.signal(heard.id, "go", 1)
  const { createdAt, finishedAt } = await first.reaches(heard.id, "completed")
  expect((await first.api.getOverview()).totals.completed).toBe(1)
  await first.api.interrupt(unheard.id)
  await first.reaches(unheard.id, "cancelled")

  const { api } = await first.restart()
  for (const window of ["1h", "24h", "7d", "30d"]) {
    const { totals, series } = await api.getOverview(window)
    expect(totals).toMatchObject({ started: 8, completed: 1, failed: 2, cancelled: 1 })
    expect(Math.abs(totals.p95Ms - (finishedAt - createdAt))).toBeLessThanOrEqual(1 + 0.03 * totals.p95Ms)
    expect(series.reduce((sum, point) => sum + point.started, 0)).toBe(8)
  }
  const { attention, failures } = await api.getOverview()
  expect(attention.map(({ kind, runs }) => [kind, ...runs.map((run) => run.flow)])).toEqual([
    ["quarantined", "Nap"],
    ["unknown"],
    ["rollback"],
    ["failure", "Hold"],
    ["unregistered"],
    ["unserved"],
    ["retrying", "Retry"],
    ["overdue", "Ask"]
  ])
  expect(failures).toMatchObject([{ flow: "Fail", fault: "Declined", count: 2 }])
  for (const { filter, count } of [...attention, ...failures]) expect(await everyId(api, filter)).toHaveLength(count)

  const flows = Object.fromEntries((await api.listFlows()).items.map((flow) => [flow.name, flow]))
  expect(flows.Wait.health).toMatchObject({ started: 2, completed: 1, cancelled: 1, suspended: 0 })
  expect([flows.Nap.health.quarantined, flows.Ask.health.suspended]).toEqual([1, 1])
  expect(flows.Vault.successSchema.properties.pin.writeOnly).toBe(true)
  expect(JSON.stringify(flows.Fail.errorSchema)).toContain("Declined")
})

test.each([
  ["not_registered", "unregistered"],
  ["no_worker", "unserved"]
])("a run that is parked as %s needs a person", async (reason, kind) => {
  const box = await serve()
  const { id } = await box.run("Wait", {}, "suspended")
  await box.database.wait.updateMany({ data: { reason } })
  const pressing = (await box.api.getOverview()).attention.filter(({ count }) => count > 0)
  expect(pressing).toMatchObject([{ kind, runs: [{ id }] }])
})

test("a saved view belongs to one person, is replaced by name, and survives a restart", async () => {
  const box = await serve()
  const other = box.client(await box.signInByLink())
  await box.api.saveView("Stuck", "status=failed")
  const view = await box.api.saveView(" Stuck ", "status=quarantined")
  expect(await other.listViews()).toEqual({ items: [] })
  await expect(other.deleteView(view.id)).rejects.toMatchObject({ status: 404 })
  await expect(box.api.saveView(" ", "")).rejects.toMatchObject({ status: 422 })

  const { api } = await box.restart()
  expect((await api.listViews()).items).toEqual([{ id: view.id, name: "Stuck", query: "status=quarantined" }])
  await api.deleteView(view.id)
  expect((await api.listViews()).items).toEqual([])
})

test("while the index cannot be written, a search says so and all else works, and nothing is lost", async () => {
  const box = await serve()
  const mend = await refuseInserts(box.database, "RunText")
  const { id } = await box.run("Echo", { value: "needle" }, "completed")
  await expect(box.api.listRuns({ q: "needle" })).rejects.toMatchObject({ status: 503, code: "search_unavailable" })
  expect(await everyId(box.api, { from: now })).toEqual([id])
  expect((await box.api.getOverview()).hasRuns).toBe(true)

  await mend()
  expect(await everyId(box.api, { q: "needle" })).toEqual([id])
  expect((await box.api.getOverview()).totals).toMatchObject({ started: 1, completed: 1 })
})
