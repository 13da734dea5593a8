import { urls } from "../components/urls.ts"
import { button, expect, isLive, runStatus, stepIn, test } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"

test("more tabs than a browser has connections all load and stay live, also when the first closes @slow", async ({
  page,
  context,
  server
}) => {
  const run = await start(server, "gate", "suspended")
  await page.goto(urls.inbox())
  await isLive(page)
  const tabs: Array<typeof page> = []
  for (let count = 0; count < 6; count++) {
    const tab = await context.newPage()
    await tab.goto(urls.run(run.id))
    await isLive(tab)
    tabs.push(tab)
  }
  await page.close()
  await server.api.signal(run.id, "go", null)
  for (const tab of tabs) await expect(runStatus(tab)).toHaveText("Completed")
})

test("a caught failure shows the step that failed, the one skipped and the recovery", async ({ page, server }) => {
  const run = await start(server, "recovering", "completed")
  await page.goto(urls.run(run.id))
  await expect(stepIn(page, /^(Prepare|Call)/)).toHaveText([/Done/, /Failed/, /Skipped/, /Done/])
  await expect(page.getByText("If it fails")).toBeVisible()
  await page.setViewportSize({ width: 360, height: 1600 })
  await expect(stepIn(page, /^Call/)).toBeInViewport({ ratio: 0.99 })
})

test("a step that does not wait for the one drawn above it says so", async ({ page, server }) => {
  await page.goto(urls.run((await start(server, "eager", "completed")).id))
  await expect(page.locator(".react-flow__edge", { hasText: "starts at once" })).toHaveText([/Loner/])
})

test("a run that is not there, and one that cannot be loaded, each say so", async ({ page, server }) => {
  await page.goto(urls.run("nobody"))
  await expect(page.getByRole("heading", { name: "No such run" })).toBeVisible()

  const run = await start(server, "gate", "suspended")
  await page.route("**/api/v1/runs/*", (route) => route.abort())
  await page.goto(urls.run(run.id))
  await expect(page.getByText("The server cannot be reached.")).toBeVisible()
  await page.unrouteAll()
  await button(page, "Try again").click()
  await expect(runStatus(page)).toHaveText("Waiting")
})
