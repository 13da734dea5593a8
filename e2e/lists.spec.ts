import { readFile } from "node:fs/promises"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isLive, region, test } from "./support/fixtures.ts"
import { chips, order, rows, tick } from "./support/lists.ts"
import { enrol } from "./support/people.ts"
import { ask, reaches, start } from "./support/runs.ts"

test("filters live in the address and in saved views, and a parked row says why and until when", async ({
  page,
  server
}) => {
  await ask(server, { name: "Approve refund", kind: "confirm", timeoutMs: 7_200_000 }, "filter-asking")
  await start(server, "gate", "suspended", {}, "filter-gate")
  await start(server, "failing", "failed", { text: "a zeppelin" }, `filter-failed-${"W".repeat(120)}`)
  await page.goto(urls.runs())
  const search = page.getByLabel("Search by id, key or payload")
  await search.fill("ZEPPELIN")
  await expect(rows(page)).toHaveText([/filter-failed/])
  await search.fill("filter-")
  await expect(rows(page)).toHaveCount(3)
  await isAccessible(page)

  await test.step("by status, order, time, waiting reason and flow", async () => {
    await button(page, "Status: Any status").click()
    await page.getByRole("menuitemcheckbox", { name: "Waiting" }).click()
    await page.getByRole("menuitemcheckbox", { name: "Cancelled" }).click()
    await page.keyboard.press("Escape")
    await expect(rows(page)).toHaveText([
      /Waiting for the signal “go”, no deadline/,
      /Waiting for an answer to Approve refund, 2 h left/
    ])
    await page.getByLabel("Order").selectOption("Oldest first")
    await expect(rows(page)).toHaveText([/filter-asking/, /filter-gate/])
    await page.getByLabel("Time", { exact: true }).selectOption("Last hour")
    await page.getByLabel("Waiting reason").selectOption("Waiting for a signal")
    await expect(rows(page)).toHaveText([/filter-gate/])
    await page.getByLabel("Flow", { exact: true }).selectOption("gate")
    await expect(page).toHaveURL(/flow=gate/)
    await page.reload()
    await expect(rows(page)).toHaveText([/filter-gate/])
    await expect(chips(page)).toContainText(["filter-", "Waiting or Cancelled", "gate", "a signal", "last hour"])
  })

  await test.step("a view is saved, opened and deleted", async () => {
    await button(page, "Save view").click()
    await page.getByLabel("Name").fill("<b>Gates</b>")
    await button(page, "Save").click()
    await page.getByRole("link", { name: "All runs" }).click()
    await expect(chips(page)).toHaveCount(0)
    await page.getByRole("link", { name: "<b>Gates</b>" }).click()
    await expect(chips(page)).toHaveCount(5)
    await expect(page.getByLabel("Order")).toHaveValue("oldest")
    await button(page, "Delete view").click()
    await expect(page.getByRole("navigation", { name: "Saved views" })).toBeHidden()
    expect((await server.api.listViews()).items).toEqual([])
  })

  await test.step("a range is read in the browser's zone, and its chip removes it", async () => {
    await page.getByLabel("Time", { exact: true }).selectOption("Choose a range…")
    await page.getByLabel("Started before").fill("2020-01-01T05:45")
    await button(page, "Apply").click()
    await expect(page).toHaveURL(new RegExp(`to=${Date.UTC(2020, 0)}`))
    await expect(page.getByRole("heading", { name: "No run matches" })).toBeVisible()
    await chips(page).getByText("GMT+5:45").click()
    await expect(rows(page)).toHaveCount(1)
    await button(page, "Clear all").click()
    await expect(page).toHaveURL(urls.runs({ sort: "oldest" }))
  })
})

test("paging goes both ways, and is not thrown off by runs that start meanwhile", async ({ page, server }) => {
  const begin = (n: number) => server.api.startRun({ flow: "gate", payload: {}, id: `paged-${n}` })
  const turn = async (name: string) => {
    const address = page.url()
    await button(page, name).click()
    await expect(page).not.toHaveURL(address)
  }
  for (let n = 0; n < 102; n++) await begin(n)
  await page.goto(`${urls.runs()}?q=paged-`)
  await expect(rows(page)).toHaveCount(50)
  await turn("Next page")
  await expect(rows(page).first()).toContainText("paged-51")
  await turn("Next page")
  await expect(rows(page)).toHaveCount(2)
  await begin(102)
  await turn("Previous")
  await expect(rows(page).first()).toContainText("paged-51")
  await turn("Next page")
  await expect(rows(page)).toHaveCount(2)
  await page.reload()
  await expect(rows(page)).toHaveText([/paged-1/, /paged-0/])
  await button(page, "First page").click()
  await expect(rows(page).first()).toContainText("paged-102")
})

test("the list shows that it is loading, and sorts by the last change", async ({ page, server }) => {
  for (const id of ["sorted-old", "sorted-new"]) await start(server, "gate", "suspended", {}, id)
  await server.api.quarantine("sorted-old", "Changed last")
  let release = () => {}
  const released = new Promise<void>((resolve) => (release = resolve))
  await page.route("**/api/v1/runs?*", (route) => released.then(() => route.continue()))
  await page.goto(urls.runs({ q: "sorted-" }))
  await expect(page.locator("main").getByText("Loading", { exact: true })).toBeAttached()
  release()
  await expect(rows(page)).toHaveText([/sorted-new/, /sorted-old/])
  await page.getByLabel("Order").selectOption("Last changed")
  await expect(rows(page)).toHaveText([/sorted-old/, /sorted-new/])
})

test("a bulk command is refused when more runs match than were confirmed, and counts again @slow", async ({
  page,
  server
}) => {
  const held = Array.from({ length: 52 }, (_, n) => `grown-${n}`)
  await Promise.all(held.map((id) => start(server, "gate", "suspended", {}, id)))
  await Promise.all(held.slice(1).map((id) => server.api.quarantine(id, "Held")))
  await page.goto(urls.runs({ q: "grown-", status: "quarantined" }))
  await page.getByRole("checkbox", { name: "Select this page" }).check()
  await button(page, "Select all 51 runs").click()
  await button(page, "Cancel").click()
  await expect(button(page, "Cancel 51 runs")).toBeEnabled()
  await server.api.quarantine(held[0]!, "Held later")
  await button(page, "Cancel 51 runs").click()
  await expect(page.getByText("More runs match now than the 51 that were counted.")).toBeVisible()
  await button(page, "Cancel 52 runs").click()
  await expect(region(page, "Bulk cancel").getByRole("status")).toHaveText("Cancelled 52 of 52 runs.")
})

test("a selection outlasts live updates, and a bulk command touches only it and reports on each run", async ({
  page,
  server
}) => {
  const ids = ["pick eu/7 #?é", "pick a/b", "pick a%2Fb", "pick <img src=x onerror=alert(1)>"] as const
  const [odd, slashed, encoded, markup] = ids
  const statuses = () => Promise.all(ids.map(async (id) => (await server.api.getRun(id)).status))
  for (const id of ids) await start(server, "gate", "suspended", {}, id)
  await page.goto(urls.runs({ q: "pick", status: "suspended" }))
  await isLive(page)
  await tick(page, odd).check()
  await tick(page, slashed).check()
  await tick(page, markup).check()

  await start(server, "gate", "suspended", {}, "pick later")
  await server.api.signal(odd, "go", null)
  // The pointer is still on the row that was ticked last.
  await expect(page.getByText("The list has changed.")).toBeVisible()
  await expect(rows(page)).toHaveText([/<img src=x/, /a%2Fb/, /a\/b/, /eu\/7/])
  await page.mouse.move(0, 0)
  await expect(rows(page)).toHaveText([/pick later/, /<img src=x/, /a%2Fb/, /a\/b/])
  await expect(region(page, "Selection")).toContainText("3 selected, 1 not on this page")
  await expect(tick(page, markup)).toBeFocused()
  await expect(tick(page, encoded)).not.toBeChecked()
  await reaches(server, odd, "completed")
  await isAccessible(page)

  await button(page, "Cancel").click()
  await expect(page.getByRole("dialog", { name: "Cancel 3 runs?" })).toContainText(markup)
  await button(page, "Cancel 3 runs").click()
  const report = region(page, "Bulk cancel")
  await expect(report.getByRole("status")).toHaveText("Cancelled 2 of 3 runs. 1 left alone.")
  await expect.poll(statuses).toEqual(["completed", "cancelled", "suspended", "cancelled"])
  await expect(page).toHaveURL(/bulk=/)
  await page.reload()
  await expect(report.getByRole("listitem")).toContainText([`Left alone${odd}`, `Cancelled${slashed}`, markup])
  await isAccessible(page)
  await button(page, "Only those left alone").click()
  await expect(report.getByRole("listitem")).toHaveCount(1)
  await expect(report.getByRole("link")).toHaveAttribute("href", urls.run(odd))
})

test("all that match are quarantined and resumed, but for a run that starts after the count @slow", async ({
  page,
  server
}) => {
  await Promise.all(Array.from({ length: 55 }, (_, n) => start(server, "gate", "suspended", {}, `herd-${n}`)))
  const held = async () => (await server.api.countRuns({ q: "herd-", status: "quarantined" })).count
  await page.goto(urls.runs({ q: "herd-" }))
  await page.getByRole("checkbox", { name: "Select this page" }).check()
  await button(page, "Select all 55 runs").click()
  await button(page, "Quarantine").click()
  await expect(button(page, "Quarantine 55 runs")).toBeEnabled()
  await start(server, "gate", "suspended", {}, "herd-late")
  await expect(page.getByText("All 56 runs selected")).toBeAttached()
  await page.getByRole("dialog").getByLabel("Reason").fill("Bad deploy")
  await button(page, "Quarantine 55 runs").click()
  await expect(region(page, "Bulk quarantine").getByRole("status")).toHaveText("Quarantined 55 of 55 runs.")
  await expect(rows(page).nth(1)).toContainText(/Held by .* until it is resumed.*Bad deploy/)
  await expect(rows(page).first()).toContainText(/Waiting.*herd-late/)
  expect(await held()).toBe(55)

  await page.goto(urls.runs({ q: "herd-", status: "quarantined" }))
  await rows(page).getByRole("checkbox").first().check()
  await rows(page)
    .getByRole("checkbox")
    .nth(2)
    .click({ modifiers: ["Shift"] })
  await expect(region(page, "Selection")).toContainText("3 selected")
  await button(page, "Select all 55 runs").click()
  for (const id of ["herd-30", "herd-31"]) await tick(page, id).uncheck()
  await tick(page, "herd-31").check()
  await expect(region(page, "Selection")).toContainText("All 55 runs selected, but for 1")
  await button(page, "Resume").click()
  await expect(page.getByRole("dialog").getByRole("listitem")).toContainText(["herd-30"])
  await button(page, "Resume 54 runs").click()
  await expect(region(page, "Bulk resume").getByRole("status")).toHaveText("Resumed 54 of 54 runs.")
  await expect(rows(page)).toHaveText([/herd-30/])
})

test("a long bulk command shows its progress, and Stop spares the runs that it has not reached", async ({
  page,
  server
}) => {
  for (const id of ["long-first", "long-last"]) await start(server, "gate", "suspended", {}, id)
  await page.goto(urls.runs({ q: "long-" }))
  await expect(rows(page)).toHaveCount(2)
  // An id that names no run takes its turn like any other.
  const ids = ["long-first", ...Array.from({ length: 9_998 }, (_, n) => `nobody-${n}`), "long-last"]
  const { id } = await server.api.startBulk({ action: "cancel", ids })
  await page.evaluate((bulk) => history.pushState(null, "", `${location.search}&bulk=${bulk}`), id)
  const progress = region(page, "Bulk cancel").getByRole("status")
  await expect(progress).toHaveText(/^Cancelling: [1-9][\d,]* of 10,000 runs$/)
  await button(page, "Stop").click()
  await expect(progress).toHaveText(
    /^Cancelled 1 of 10,000 runs\. [\d,]+ left alone\. It was stopped before the rest\.$/
  )
  await expect(button(page, "Stop")).toBeHidden()
  await expect(rows(page)).toHaveText([/^Waiting.*long-last/, /^Cancelled.*long-first/])
})

test("a viewer's list has no ticks", async ({ browser, server }) => {
  await start(server, "gate", "suspended", {}, "looked-at")
  const page = await enrol(browser, server, "looker@example.com", "viewer")
  await page.goto(urls.runs({ q: "looked-at" }))
  await expect(page.getByRole("button", { name: /^Account.*looker/ })).toBeVisible()
  await expect(rows(page)).toHaveCount(1)
  await expect(page.getByRole("checkbox")).toHaveCount(0)
  await page.close()
})

test.describe(() => {
  test.use({ hasTouch: true })

  test("rows keep their places under a finger, and in the inbox under a mouse", async ({ page, server }) => {
    await page.clock.install()
    const question = (id: string, timeoutMs: number) => ask(server, { name: id, kind: "confirm", timeoutMs }, id)
    const begin = (id: string) => start(server, "gate", "suspended", {}, id)
    await begin("touched-1")
    await page.goto(urls.runs({ q: "touched-" }))
    await isLive(page)
    await tick(page, "touched-1").tap()
    await begin("touched-2")
    await expect(page.getByRole("button", { name: "Catch up" })).toBeVisible()
    await expect(rows(page)).toHaveCount(1)
    await page.getByRole("button", { name: "Catch up" }).tap()
    await expect(rows(page)).toHaveCount(2)

    await question("pointed-later", 7_200_000)
    await page.goto(`${urls.inbox()}?q=pointed-`)
    await isLive(page)
    const questions = page.getByRole("list", { name: "Open questions" }).getByRole("listitem")
    await questions.hover()
    await question("pointed-sooner", 3_600_000)
    await expect(page.getByText("The list has changed.")).toBeVisible()
    await expect(questions).toHaveText([/Pointed later/])
    await page.clock.fastForward(60_000)
    await expect(questions).toHaveText([/Pointed sooner/, /Pointed later/])
  })
})

test("exports hold what matches, with secrets masked and users' text harmless", async ({ page, server }) => {
  await start(server, "order", "completed", order("Exportham \u001b[31m", "swordfish"), "=1+1")
  await page.goto(urls.runs({ q: "exportham" }))
  await expect(rows(page)).toHaveText([/=1\+1/])
  const download = async (format: string) => {
    await button(page, "Export").click()
    const begun = page.waitForEvent("download")
    await page.getByRole("menuitem", { name: format }).click()
    const text = await readFile(await (await begun).path(), "utf8")
    expect(text).not.toContain("swordfish")
    expect(text).not.toContain("\u001b")
    return text
  }
  expect(JSON.parse(await download("JSON"))).toMatchObject([
    { id: "=1+1", payload: order("Exportham \u001b[31m", "<redacted>") }
  ])
  const lines = (await download("CSV")).trim().split("\r\n")
  expect(lines.slice(1)).toEqual([expect.stringMatching(/^"'=1\+1","order","completed".*<redacted>/)])

  await page.getByLabel("Search by id, key or payload").fill("swordfish")
  await expect(page.getByRole("heading", { name: "No run matches" })).toBeVisible()
})

test("a search that takes long shows the runs found so far, and goes on by itself", async ({ page, server }) => {
  for (const name of ["older", "newer"]) await start(server, "gate", "suspended", {}, `slow-${name}`)
  let goOn = () => {}
  const mayGoOn = new Promise<void>((resolve) => (goOn = resolve))
  await page.route(/\/api\/v1\/runs\?/, async (route) => {
    const url = new URL(route.request().url())
    // A quick page that has stopped after one run.
    if (url.searchParams.has("quick")) url.searchParams.set("limit", "1")
    else await mayGoOn
    await route.continue({ url: url.href })
  })
  await page.goto(`${urls.runs()}?q=slow-`)
  const note = page.getByText("Looking through the remaining runs")
  await expect(note).toBeVisible()
  await expect(rows(page)).toHaveText([/slow-newer/])
  goOn()
  await expect(rows(page)).toHaveText([/slow-newer/, /slow-older/])
  await expect(note).toBeHidden()
})
