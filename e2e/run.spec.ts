import { urls } from "../components/urls.ts"
import { button, expect, isLive, region, runStatus, stepIn, test } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"

test("the graph's viewport and selection stay through three live updates", async ({ page, server }) => {
  const run = await start(server, "gates", "suspended")
  await page.goto(urls.run(run.id))
  await stepIn(page, /^Prepare/).click()
  await expect(page.getByRole("figure", { name: "Input" })).toContainText('"text": "ready"')
  await expect(page.getByRole("figure", { name: "Result" })).toContainText('"READY"')

  const viewport = page.locator(".react-flow__viewport")
  const opening = await viewport.getAttribute("style")
  const { x, y } = (await region(page, "Steps").boundingBox())!
  await page.mouse.move(x + 100, y + 200)
  await page.mouse.down()
  await page.mouse.move(x + 180, y + 215, { steps: 3 })
  await page.mouse.up()
  await expect(viewport).not.toHaveAttribute("style", opening!)
  const panned = await viewport.getAttribute("style")

  for (const [index, name] of ["one", "two", "three"].entries()) {
    await server.api.signal(run.id, name, null)
    await expect(stepIn(page, /^Wait for a signal Done/)).toHaveCount(index + 1)
  }
  await expect(viewport).toHaveAttribute("style", panned!)
  await expect(stepIn(page, /^Prepare/)).toHaveAttribute("aria-pressed", "true")
})

test("more tabs than a browser has connections all load and stay live, also when the first closes", async ({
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

test("a step that is backing off shows its attempt, its last error and the next try in a named zone", async ({
  page,
  server
}) => {
  const run = await start(server, "retrying", "suspended", { text: "The rates service gave 503" })
  await page.goto(urls.run(run.id))
  await expect(page.getByText("“Fetch rates” failed on attempt 6")).toBeVisible()
  await expect(page.getByText("The rates service gave 503", { exact: true })).toBeVisible()
  await expect(page.getByText(/^Next try: .* GMT\+5:45 \(1 h left\)/)).toBeVisible()
})

test("markup in a payload or an error stays text", async ({ page, server }) => {
  const text = "<img src=x onerror=alert(1)> javascript:alert(1) =1+1"
  const run = await start(server, "failing", "failed", { text })
  await page.goto(urls.run(run.id))
  await expect(stepIn(page, "Call carrier Failed")).toBeVisible()
  for (const name of ["Payload", "Error"]) await expect(region(page, name)).toContainText(text)
  await button(page, "Show the step").click()
  await expect(page.getByRole("figure", { name: "Error" })).toContainText(text)
  await expect(page.locator("main img, a[href^=javascript]")).toHaveCount(0)
})

test("a caught failure shows the step that failed, the one skipped and the recovery", async ({ page, server }) => {
  const run = await start(server, "recovering", "completed")
  await page.goto(urls.run(run.id))
  await expect(stepIn(page, /^(Prepare|Call)/)).toHaveText([/Done/, /Failed/, /Skipped/, /Done/])
  await expect(page.getByText("If it fails")).toBeVisible()
})

test("a step that does not wait for the one drawn above it says so", async ({ page, server }) => {
  await page.goto(urls.run((await start(server, "eager", "completed")).id))
  await expect(page.locator(".react-flow__edge", { hasText: "starts at once" })).toHaveText([/Loner/])
})

test("a wide group shows as counts until it is opened", async ({ page, server }) => {
  const run = await start(server, "wide", "completed")
  await page.goto(urls.run(run.id))
  await stepIn(page, /40 in parallel.*40 done/).click()
  await expect(stepIn(page, /^Prepare/)).toHaveCount(40)
})

test("children and parents link both ways, and earlier rounds can be opened", async ({ page, server }) => {
  const parent = await start(server, "parent", "suspended")
  await page.goto(urls.run(parent.id))
  await region(page, "Child runs").getByRole("link").click()
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("gate")
  await page.getByRole("link", { name: parent.id }).click()
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("parent")

  await page.goto(urls.run((await start(server, "rounds", "suspended")).id))
  await expect(page.getByText("Round 2 of 2")).toBeVisible()
  await button(page, "Previous round").click()
  await expect(stepIn(page, /^Next round: Gate/)).toBeVisible()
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
