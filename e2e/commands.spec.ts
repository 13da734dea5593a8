import { urls } from "../components/urls.ts"
import { button, expect, region, runStatus, test } from "./support/fixtures.ts"
import { resultOf, start } from "./support/runs.ts"

test("a quarantined run keeps a signal, and goes on with it once resumed", async ({ page, server }) => {
  const run = await start(server, "gate", "suspended")
  await page.goto(urls.run(run.id))
  await button(page, "Quarantine").click()
  await page.getByLabel("Reason").fill("Checking with the bank")
  await button(page, "Quarantine the run").click()
  await expect(runStatus(page)).toHaveText("Quarantined")
  await expect(page.getByText("“Checking with the bank”")).toBeVisible()

  await button(page, "Send signal").click()
  await expect(page.getByLabel("Name")).toHaveValue("go")
  await page.getByLabel("Value").fill('{"ok": false}')
  await page.getByLabel("Reason").fill("The bank said no")
  await button(page, "Send the signal").click()
  await expect(page.getByText("Signal sent")).toBeVisible()
  expect((await server.api.listAudit({ action: "signal" })).items[0]).toMatchObject({ reason: "The bank said no" })
  await expect(runStatus(page)).toHaveText("Quarantined")

  await button(page, "Resume").click()
  await button(page, "Resume the run").click()
  await expect(runStatus(page)).toHaveText("Completed")
  expect(await resultOf(server, run.id)).toEqual({ ok: false })
})

test("Cancel asks first, and an ended run says why it takes no command", async ({ page, server }) => {
  const run = await start(server, "gate", "suspended")
  await page.goto(urls.run(run.id))
  await button(page, "Cancel").click()
  await button(page, "Go back").click()
  await expect(button(page, "Cancel")).toBeFocused()
  expect((await server.api.getRun(run.id)).status).toBe("suspended")

  await button(page, "Cancel").click()
  await button(page, "Cancel the run").click()
  await expect(runStatus(page)).toHaveText("Cancelled")
  await button(page, "More actions").click()
  await expect(page.getByRole("menuitem", { name: /The run was cancelled/, disabled: true })).toHaveCount(4)
})

test("Resume gives a failed step a new attempt", async ({ page, server }) => {
  const run = await start(server, "fragile", "suspended", { text: crypto.randomUUID() })
  await page.goto(urls.run(run.id))
  await expect(page.getByText("“Fail once” failed")).toBeVisible()
  await button(page, "Show the step").click()
  await button(page, "Resume").click()
  await button(page, "Resume the run").click()
  await expect(runStatus(page)).toHaveText("Completed")
  await expect(region(page, "Fail once").getByRole("listitem")).toContainText([
    "Attempt 2 succeeded",
    "Attempt 1 failed"
  ])
})

test("Poll shows what flow.poll answers and refreshes the page, and Run again names the run", async ({
  page,
  server
}) => {
  const run = await start(server, "gate", "suspended", {}, "poll/me")
  await page.route("**/api/v1/events", (route) => route.abort())
  await page.goto(urls.run(run.id))
  await button(page, "Poll").click()
  const answer = page.getByRole("figure", { name: "Answer" })
  await expect(answer).toContainText("Suspended")

  await server.api.signal(run.id, "go", { ok: false })
  await resultOf(server, run.id)
  await button(page, "Poll again").click()
  await expect(answer).toContainText(/^Complete.*"ok": false/s)
  await page.keyboard.press("Escape")
  await expect(runStatus(page)).toHaveText("Completed")
  await expect(page.getByRole("link", { name: "Run again" })).toHaveAttribute(
    "href",
    "/flows/start?flow=gate&from=poll%2Fme"
  )
})

test("a run that its flow parked warns that a resume parks it again", async ({ page, server }) => {
  const run = await start(server, "parked", "suspended")
  await page.goto(urls.run(run.id))
  await expect(page.getByText("Parked for “budget”")).toBeVisible()
  await button(page, "Resume").click()
  await expect(page.getByRole("dialog")).toContainText("would only park again")
})

test("runs with awkward ids each open, reload and cancel only themselves @slow", async ({ page, server }) => {
  const ids = ["eu/7 #?é", "a/b", "a%2Fb", "<img src=x onerror=alert(1)>"]
  for (const id of ids) await start(server, "gate", "suspended", {}, id)
  for (const [index, id] of ids.entries()) {
    await page.goto(urls.runs({ flow: "gate" }))
    await page.getByTitle(id, { exact: true }).click()
    await expect(region(page, "Details").getByRole("definition").first()).toHaveText(id)
    await page.reload()
    await expect(region(page, "Details").getByRole("definition").first()).toHaveText(id)
    await button(page, "Cancel").click()
    await expect(page.getByRole("dialog")).toContainText(`gate ${id}`)
    await button(page, "Cancel the run").click()
    await expect(runStatus(page)).toHaveText("Cancelled")
    const runs = await Promise.all(ids.map((other) => server.api.getRun(other)))
    expect(runs.map(({ status }) => status)).toEqual(ids.map((_, at) => (at <= index ? "cancelled" : "suspended")))
  }
})
