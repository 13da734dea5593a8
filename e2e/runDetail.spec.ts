import { readFileSync } from "node:fs"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isLive, region, runStatus, stepIn, test } from "./support/fixtures.ts"
import { figure, flowsFile, requestsOf, rowsOf, tab } from "./support/runPage.ts"
import { reaches, start } from "./support/runs.ts"

test.use({ flowsFile })

test("a step that is backing off shows its attempts, causes, logs and next try, and no secret", async ({
  page,
  server
}) => {
  const payload = { parcel: "P-7", apiKey: "hunter2" }
  await start(server, "shipping", "suspended", payload)
  const { id } = await start(server, "shipping", "suspended", payload)
  await expect.poll(async () => (await server.api.getRun(id)).retrying[0]?.attempt).toBe(6)
  await page.goto(urls.run(id))
  await expect(page.getByText("“Book carrier” failed on attempt 6")).toBeVisible()
  await expect(page.getByText("The carrier gave 503", { exact: true })).toBeVisible()
  await expect(page.getByText(/^Next try: .* GMT\+5:45 \(1 h left\)/)).toBeVisible()
  await expect(stepIn(page, "Look up rate Replayed")).toBeVisible()

  const card = stepIn(page, "Book carrier Attempt 6 failed")
  await card.press("Enter")
  const panel = region(page, "Book carrier")
  await expect(panel).toContainText(/Attempt 7 is due on .* GMT\+5:45 \(1 h left\)/)
  await expect(rowsOf(page, "Causes")).toHaveText([/CarrierDown.*gave 503/, /Caused by Refused · ECONNREFUSED/])
  await expect(figure(page, "Error")).toContainText("Fault class dependency")
  await expect(rowsOf(page, "Attempts")).toContainText([6, 5, 4, 3, 2, 1].map((n) => `Attempt ${n} failed`))
  await expect(rowsOf(page, "Attempts").first()).toContainText(/Booking parcel P-7.*did not pick up/)
  await expect(panel.getByRole("definition")).toContainText(["sealed", /runPageFlows\.ts:\d+/, /[\da-f]{32}/])
  await expect(figure(page, "Input").getByTitle(/^A secret/)).toBeVisible()
  expect(await page.content()).not.toContain("hunter2")
  await isAccessible(page)

  await page.keyboard.press("Escape")
  await expect(panel).toBeHidden()
  await expect(card).toBeFocused()
})

test("the timeline keeps milliseconds and days legible, and the history says who did what", async ({
  page,
  server
}) => {
  const run = await start(server, "gates", "suspended")
  await server.api.quarantine(run.id, "Checking with the bank")
  await server.api.signal(run.id, "one", null)
  await server.api.resume(run.id)
  await expect.poll(async () => (await server.api.getRun(run.id)).waits[0]?.signal).toBe("two")
  await page.clock.setFixedTime(Date.now() + 3 * 86_400_000)
  await page.goto(`${urls.run(run.id)}?view=timeline`)
  const spans = rowsOf(page, "Attempts and waits")
  await expect(spans).toHaveText([/^Import row.*\d m?s$/, /^Signal “one”/, /^Signal “two”.*3 d$/])
  const widthOf = async (row) => (await spans.nth(row).locator("[style]").boundingBox())!.width
  const squeezed = await widthOf(1)
  expect(await widthOf(2)).toBeGreaterThan(squeezed)
  await isAccessible(page)
  await page.getByRole("switch", { name: "True scale" }).click()
  expect(await widthOf(1)).toBeLessThan(squeezed)

  await tab(page, "Timeline").press("ArrowRight")
  await button(page, "Newest first").click()
  await expect(rowsOf(page, "Events")).toContainText([
    "GMT+5:45",
    "admin token started the run",
    "“Import row” succeeded",
    "Began to wait for the signal “one”",
    "admin token quarantined the run“Checking with the bank”",
    "admin token sent the signal “one”",
    "admin token resumed the run"
  ])
  await button(page, "“Import row” succeeded").click()
  await expect(figure(page, "Result")).toContainText("1")
  await isAccessible(page)

  await page.goto(urls.run((await start(server, "printing", "suspended")).id))
  await expect(stepIn(page, "Print Waiting for a worker")).toBeVisible()
})

test("values of 8 MiB can be read to their end, copied and downloaded, and are fetched once", async ({
  page,
  context,
  server
}) => {
  const run = await start(server, "exports", "suspended", { text: "y".repeat(100_000) })
  const asked = requestsOf(page)
  await page.goto(urls.run(run.id))
  await isLive(page)
  await expect(region(page, "Payload")).toContainText("100,000 characters")
  const result = figure(page, "Result")
  const open = async (name) => {
    await page.getByRole("combobox", { name: "Find a step" }).fill(name)
    await page.keyboard.press("Enter")
    await expect(figure(page, "Input")).toContainText(name)
  }

  await open("wide")
  for (const from of ["100,000", "190,000", "199,000", "199,900"]) await button(page, `${from} to 199,999`).click()
  await expect(result).toContainText('item 199999"')

  await open("deep")
  await context.grantPermissions(["clipboard-read", "clipboard-write"])
  await result.getByRole("button", { expanded: false }).click()
  await button(page, "Copy the step’s result").click()
  expect((await page.evaluate(() => navigator.clipboard.readText())).match(/inner/g)).toHaveLength(900)

  await open("long")
  await result.getByRole("button", { name: "Show more" }).click()
  await button(page, "Last").click()
  await expect(result).toContainText('THE END"')
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download the step’s result").click()
  ])
  expect(JSON.parse(readFileSync(await download.path(), "utf8"))).toHaveLength(8 * 1024 * 1024 - 993)

  asked.length = 0
  await server.api.quarantine(run.id, "To cause an update")
  await expect(runStatus(page)).toHaveText("Quarantined")
  await expect.poll(() => asked.some(({ pathname }) => pathname.endsWith("/node"))).toBe(true)
  expect(asked.filter(({ search }) => !/brief=true|have=/.test(search)).map(String)).toEqual([])
  await expect(result).toContainText('THE END"')
})

test("markup in an id, a name, a payload, a log or an error stays text in every view", async ({ page, server }) => {
  const markup = "<img src=x onerror=alert(1)> [a](javascript:alert(1)) =1+1"
  const run = await start(server, "echoing", "suspended", { text: `${markup}\u001b[31m` }, markup)
  await server.api.signal(run.id, run.waits[0]!.signal!, null)
  await reaches(server, run.id, "failed")
  await page.goto(urls.run(run.id))
  await button(page, "Show the step").click()
  await expect(region(page, "Payload")).toContainText(`${markup}\\u001b[31m`)
  for (const name of ["Error", "Details"]) await expect(region(page, name)).toContainText(markup)
  for (const name of ["Causes", "Attempts"]) await expect(rowsOf(page, name).first()).toContainText(markup)
  for (const name of ["Graph", "Timeline", "History"]) {
    await tab(page, name).click()
    await expect(page.getByRole("tabpanel", { name })).toContainText(markup)
    await expect(page.locator("main img, a[href^=javascript]")).toHaveCount(0)
  }
  await button(page, "Poll").click()
  await expect(figure(page, "Answer")).toContainText(markup)
  await isAccessible(page)
})
