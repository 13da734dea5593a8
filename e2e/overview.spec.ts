import Database from "libsql"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isLive, isolated as test, region } from "./support/fixtures.ts"
import { chips, rows } from "./support/lists.ts"
import { ask, start } from "./support/runs.ts"
import { testFlows } from "./support/Server.ts"

const markup = "<img src=x onerror=alert(1)>"

test("the overview follows a server from its first run through an outage, in eight tabs @slow", async ({
  page,
  context,
  server
}) => {
  test.slow()
  await server.start(testFlows)
  await page.goto(await server.link())
  const go = (name: string) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).click()
  const figure = (name: string) => page.getByRole("figure", { name })

  await test.step("with no runs, both pages say how to get one", async () => {
    for (const name of ["Runs", "Overview"]) {
      await go(name)
      await expect(page.getByRole("heading", { level: 1 })).toHaveText(name)
      await expect(page.getByRole("heading", { name: "No runs yet" })).toBeVisible()
      await isAccessible(page)
    }
    await start(server, "eager", "completed")
    await expect(page.getByRole("heading", { name: "Nothing needs a person" })).toBeVisible()
  })

  await test.step("trouble shows up as it happens, in plain words", async () => {
    await server.api.quarantine((await start(server, "gate", "suspended", {}, "eu/7 #?é")).id, markup)
    await start(server, "fragile", "suspended", { text: "The printer is out of ink" })
    await start(server, "retrying", "suspended", { text: "Rates are down" })
    for (const text of ["one", "two"]) await start(server, "failing", "failed", { text })
    await ask(server, { kind: "confirm" })
    await expect(region(page, "Quarantined")).toContainText(markup)
    await expect(region(page, "Quarantined").getByRole("link").last()).toHaveAttribute("href", urls.run("eu/7 #?é"))
    await expect(region(page, "Parked on a failure")).toContainText("The printer is out of ink")
    await expect(region(page, "Retrying")).toContainText(/Fetch rates failed 6 times, next try in (1 h|59 min)/)
    await expect(page.getByRole("list", { name: "All clear" })).toContainText("Overdue question: none")
  })

  await test.step("the charts are drawn, and also told in words and figures", async () => {
    await expect(figure("Throughput")).toContainText("1 completed, 7 started")
    await expect(figure("Failures")).toContainText("2 failed, 67% of those that ended")
    await expect(figure("Failures").locator(".recharts-bar-rectangle path").first()).toBeVisible()
    await expect(figure("Duration").locator(".recharts-line-dot").first()).toBeVisible()
    await isAccessible(page)
    await button(page, "1 h").click()
    await page.getByText("The charts as a table").click()
    await expect(page.getByRole("rowheader", { name: "GMT+5:45" })).toHaveCount(60)
  })

  await test.step("rows keep their places under the pointer", async () => {
    const held = region(page, "Quarantined").getByRole("listitem")
    await region(page, "Retrying").hover()
    await server.api.quarantine((await start(server, "gate", "suspended")).id, "One more")
    await expect(page.getByText("The list has changed.")).toBeVisible()
    await expect(held).toHaveCount(1)
    await page.mouse.move(0, 0)
    await expect(held).toHaveCount(2)
  })

  await test.step("each group leads to its runs", async () => {
    await region(page, "Failures by flow and fault")
      .getByRole("link", { name: /^failing Unreachable 2 runs/ })
      .click()
    await expect(rows(page)).toHaveCount(2)
    await expect(chips(page)).toContainText(["Failed", "Flow: failing", "Fault: Unreachable", "Ended since"])
    await go("Overview")
    await region(page, "Retrying").getByRole("link", { name: "Retrying 1 run" }).click()
    await expect(rows(page)).toHaveText([/Rates are down/])
  })

  await test.step("a page that cannot load says so, and tries again", async () => {
    await page.route("**/api/v1/overview*", (route) => route.abort())
    await page.reload()
    await go("Overview")
    await expect(page.getByRole("heading", { name: "Could not load the overview" })).toBeVisible()
    await page.unrouteAll()
    await button(page, "Try again").click()
    await page.mouse.move(0, 0)
    await expect(region(page, "Quarantined")).toBeVisible()
  })

  const others: Array<typeof page> = []
  await test.step("seven more tabs load, and none of them loads the chart library", async () => {
    while (others.length < 7) {
      const tab = await context.newPage()
      await tab.goto(server.origin + urls.runs({ flow: "cut-off" }))
      await isLive(tab)
      others.push(tab)
    }
    const hasCharts = (tab: typeof page) =>
      tab.evaluate(async () => {
        const scripts = performance.getEntriesByType("resource").filter(({ name }) => /\.js($|\?)/.test(name))
        const texts = await Promise.all(scripts.map(async ({ name }) => (await fetch(name)).text()))
        return texts.some((text) => text.includes("recharts-surface"))
      })
    await expect(figure("Failures").locator("svg")).toBeVisible()
    expect([await hasCharts(page), await hasCharts(others[0]!)]).toEqual([true, false])
    await start(server, "cut-off", "running")
    for (const tab of others) await expect(rows(tab)).toHaveText([/Running/])
  })

  await test.step("every tab says that it is offline, keeps what it had, and catches up", async () => {
    await server.kill()
    for (const tab of [page, ...others]) await expect(tab.getByText("Offline.")).toBeVisible()
    await expect(region(page, "Retrying")).toBeVisible()
    const database = new Database(`${server.directory}/signalbox.db`)
    database.exec("UPDATE Wait SET openedAt = openedAt - 3 * 86400000 WHERE reason = 'approval'")
    database.close()
    await server.start(testFlows)
    for (const tab of others) await expect(rows(tab)).toContainText(["Held until a person says whether"])
    await expect(region(page, "Unknown outcome")).toContainText("cut-off")
    await expect(page.getByText("Offline.")).toBeHidden()
    await expect(region(page, "Overdue question")).toContainText("Asked 3 d ago")
    await page.getByRole("link", { name: /^Answer the question/ }).click()
    await expect(button(page, "Yes")).toBeVisible()
  })
})
