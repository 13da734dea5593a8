import type { Page } from "@playwright/test"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { Cluster } from "../lib/store/database/test-support/Cluster.ts"
import { button, expect, isLive, isolated as test, region, runStatus, stepIn } from "./support/fixtures.ts"
import { demoFlows, type Server } from "./support/Server.ts"

const refund = async (page: Page, server: Server) => {
  const ledger = () =>
    readFileSync(join(server.directory, "ledger.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
  const hold = { kind: "hold", subject: "A-1042", cents: 4200 }

  await test.step("open the printed link and start a refund", async () => {
    await server.start(demoFlows)
    await page.goto(await server.link())
    await page.getByRole("link", { name: "Start a run" }).click()
    await page.getByRole("link", { name: "Start refund" }).click()
    await page.getByLabel("Order").fill("A-1042")
    await page.getByLabel("Customer").fill("customer@example.com")
    await page.getByLabel("Amount in cents").fill("4200")
    await page.getByLabel("Reason").fill("Arrived damaged")
    await button(page, "Start run").click()
  })

  await test.step("watch its graph fill in", async () => {
    await expect(stepIn(page, /^Look up order Done/)).toBeVisible()
    await expect(stepIn(page, /^Place hold Done/)).toBeVisible()
    await expect(stepIn(page, "Ask a person Waiting for an answer")).toBeVisible()
    await expect(stepIn(page, /^Pay.* Not reached Irreversible/)).toBeVisible()
    await expect(page.getByText("Approved?")).toBeVisible()
    await expect(runStatus(page)).toHaveText("Waiting")
    await expect(page.getByText("starts at once")).toHaveCount(0)
    expect(ledger()).toEqual([hold])
  })

  const watcher = await page.context().newPage()
  await watcher.goto(page.url())
  await expect(runStatus(watcher)).toHaveText("Waiting")

  await test.step("find its question in the inbox", async () => {
    await page.getByRole("link", { name: "Inbox 1 open" }).click()
    await page.getByRole("link", { name: /Approve refund.*\$42\.00/ }).click()
    await expect(region(page, "Details")).toContainText("Arrived damaged")
    await expect(page.getByText("3 d left")).toBeVisible()
    await page.getByLabel("Note to the customer").fill("Sorry about that")
  })

  await test.step("kill the server and start it again", async () => {
    await server.kill()
    for (const tab of [page, watcher]) await expect(tab.getByText("Offline.")).toBeVisible()
    await server.start(demoFlows)
    for (const tab of [page, watcher]) await isLive(tab)
  })

  await test.step("answer in the form that stayed open", async () => {
    await page.getByRole("radio", { name: "Yes" }).check()
    await expect(region(page, "What happens next")).toContainText("Pay refund, which cannot be undone")
    await button(page, "Send answer").click()
    await expect(page.getByText("Your answer was recorded")).toBeVisible()
  })

  await expect(runStatus(watcher)).toHaveText("Completed")
  await expect(stepIn(watcher, /^Pay.* Done/)).toBeVisible()
  await expect(stepIn(watcher, /^Release hold Skipped/)).toBeVisible()
  expect(ledger()).toEqual([hold, { ...hold, kind: "refund" }])
  const outbox = join(server.directory, "outbox")
  expect(readdirSync(outbox).map((name) => JSON.parse(readFileSync(join(outbox, name), "utf8")))).toMatchObject([
    { to: "customer@example.com", note: "Sorry about that" }
  ])
}

test.describe("a refund survives kill -9 while it waits for approval, and each side effect happens once", () => {
  test("on SQLite", ({ page, server }) => refund(page, server))

  test("on PostgreSQL @slow", async ({ page, server }) => {
    const cluster = await Cluster.start()
    server.database = cluster.url
    await refund(page, server).finally(() => cluster.remove())
  })
})
