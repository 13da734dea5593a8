import { urls } from "../components/urls.ts"
import { button, expect, region, runStatus, test } from "./support/fixtures.ts"
import { ask, start } from "./support/runs.ts"

const rows = (page) => page.getByRole("list", { name: "Runs" }).getByRole("listitem")

test("filters live in the address, and a parked row says why and until when", async ({ page, server }) => {
  await ask(server, { kind: "confirm", timeoutMs: 7_200_000 }, "filter-asking")
  await start(server, "gate", "suspended", {}, "filter-gate")
  await start(server, "failing", "failed", { text: "no" }, "filter-failed")
  await page.goto(urls.runs())
  await page.getByLabel("Search by id or key").pressSequentially("filter-")
  await expect(rows(page)).toHaveCount(3)
  await page.getByLabel("Status").selectOption("Waiting")
  await expect(rows(page)).toContainText(["Waiting for a signal", "Waiting for an answer, 2 h left"])
  await page.getByLabel("Flow").selectOption("gate")
  await expect(page).toHaveURL(/flow=gate/)
  await page.reload()
  await expect(rows(page)).toContainText(["filter-gate"])
  await expect(rows(page)).toHaveCount(1)

  await page.getByLabel("Status").selectOption("Failed")
  await button(page, "Clear the filters").click()
  await expect(page).toHaveURL(urls.runs())
})

test("paging is not thrown off by runs that start meanwhile", async ({ page, server }) => {
  const begin = (n: number) => server.api.startRun({ flow: "gate", payload: {}, id: `paged-${n}` })
  for (let n = 0; n < 52; n++) await begin(n)
  await page.goto(`${urls.runs()}?q=paged-`)
  await expect(rows(page)).toHaveCount(50)
  await button(page, "Next page").click()
  await expect(rows(page)).toHaveCount(2)
  await begin(52)
  await page.reload()
  await expect(rows(page)).toHaveText([/paged-1/, /paged-0/])
  await button(page, "First page").click()
  await expect(rows(page).first()).toContainText("paged-52")
})

test("a run starts from a form made from its payload's schema, and its secret stays hidden", async ({
  page,
  server
}) => {
  await page.goto(urls.flows())
  await page.getByRole("link", { name: "Start order" }).click()
  await page.getByLabel("Weight").fill("2.5")
  await page.getByLabel("City").fill("Leeds")
  await page.getByRole("radio", { name: "express" }).check()
  await expect(page.getByLabel("Secret")).toHaveAttribute("type", "password")
  await page.getByLabel("Secret").fill("hunter2")
  await button(page, "Add an item").click()
  await button(page, "Start run").click()
  await expect(page.getByRole("textbox", { name: "Item 1" })).toHaveAccessibleDescription(/at least 1/)
  await page.getByRole("textbox", { name: "Item 1" }).fill("fragile")
  await button(page, "Start run").click()

  await expect(runStatus(page)).toHaveText("Completed")
  await expect(region(page, "Result")).toHaveText("Result7")
  await expect(page.locator("main")).not.toContainText("hunter2")
  const { items } = await server.api.listRuns({ flow: "order" })
  expect((await server.api.getRun(items[0]!.id)).payload).toEqual({
    weight: 2.5,
    address: { city: "Leeds" },
    tags: ["fragile"],
    speed: "express",
    secret: "<redacted>"
  })
})

test("a run starts from raw JSON, and what the server refuses is explained", async ({ page, server }) => {
  await page.goto(urls.start("failing"))
  await page.getByRole("tab", { name: "JSON" }).click()
  await page.getByLabel("Payload as JSON").fill('{"text": "raw"}')
  await page.getByText("Choose the run’s id").click()
  await start(server, "gate", "suspended", {}, "taken")
  await page.getByLabel("Run id").fill("taken")
  await button(page, "Start run").click()
  await expect(page.getByText("The run was not started")).toBeVisible()
  await page.getByLabel("Run id").fill("from-json")
  await button(page, "Start run").click()
  await expect(page).toHaveURL(urls.run("from-json"))
  await expect(region(page, "Payload")).toContainText('"text": "raw"')
})
