import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isLive, region, runStatus, test } from "./support/fixtures.ts"
import { order } from "./support/lists.ts"
import { resultOf, start } from "./support/runs.ts"

test("the catalogue describes each flow, outlines its schemas and follows its health", async ({ page, server }) => {
  await page.goto(urls.flows())
  await isLive(page)
  const row = page.getByRole("listitem").filter({ hasText: "one field of each common kind" })
  await start(server, "order", "completed", order("Bath", "s"))
  const { health } = (await server.api.listFlows()).items.find(({ name }) => name === "order")!
  await expect(row.getByRole("link", { name: `${health.completed} completed` })).toBeVisible()
  await button(page, "Schemas of order").click()
  await expect(row.getByRole("listitem")).toContainText(["city text", 'speed "standard" | "express"', "secret secret"])
  await expect(row).toContainText("Returnswhole numberFails withNothing")
  await page.getByLabel("Search the flows").fill("common kind")
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["order"])
  await isAccessible(page)
  await button(page, "JSON Schema").click()
  await expect(row).toContainText('"properties"')
})

test("the plan for the payload is drawn as it is typed, with what is wrong, and nothing runs", async ({
  page,
  server
}) => {
  await page.goto(urls.start("batch"))
  const plan = region(page, "Plan")
  const steps = plan.getByRole("button", { name: /^Prepare/ })
  await expect(plan).toContainText("Complete the payload")
  await page.getByLabel("Parts").fill("2")
  await expect(steps).toHaveCount(2)
  await page.getByLabel("Parts").fill("3")
  await expect(steps).toHaveCount(3)
  await expect(plan).toContainText("4 steps · 1 that cannot be undone")
  await expect(page.getByLabel("Parts")).toBeFocused()
  await isAccessible(page)

  await page.getByRole("radio", { name: "Yes" }).check()
  await expect(plan).toContainText("This plan cannot be built")
  await plan.getByText("Code", { exact: true }).click()
  await expect(plan.getByText(/^planned_value_computed/)).toBeVisible()
  await page.getByRole("tab", { name: "JSON" }).click()
  await page.getByLabel("Payload as JSON").fill('{"parts": 1, "<img src=x onerror=alert(1)>": 1}')
  await expect(plan).toContainText(/The payload does not fit this flow.*<img src=x onerror=alert\(1\)>/)
  expect((await server.api.listRuns({ flow: "batch" })).items).toEqual([])
})

test("running again fills the form, and the server copies a secret that the browser never gets", async ({
  page,
  server
}) => {
  const { id } = await start(server, "order", "completed", order("Hull", "open-sesame"), "again/1 #?é")
  const replies: Array<string> = []
  await page.route(/\/api\/v1\/(runs|flows)/, async (route) => {
    const response = await route.fetch()
    replies.push(await response.text())
    await route.fulfill({ response })
  })
  const runAgain = async (newId: string, edit: () => Promise<void>) => {
    await page.goto(urls.start("order", id))
    await expect(page.getByLabel("City")).toHaveValue("Hull")
    await expect(page.getByText("Secret, kept from the earlier run")).toBeVisible()
    await edit()
    await expect(region(page, "Plan").getByRole("button", { name: /^Count letters/ })).toBeVisible()
    await page.getByText("Choose the run’s id").click()
    await page.getByLabel("Run id").fill(newId)
    await button(page, "Start run").click()
    await expect(page).toHaveURL(urls.run(newId))
    return resultOf(server, newId)
  }

  expect(await runAgain("again-kept", () => isAccessible(page))).toBe("open-sesame".length)
  const replace = async () => {
    await page.getByRole("button", { name: /^Replace/ }).click()
    await page.getByLabel("Secret", { exact: true }).fill("new")
  }
  expect(await runAgain("again-replaced", replace)).toBe(3)
  await page.unrouteAll({ behavior: "ignoreErrors" })
  expect(replies.join()).toContain("Hull")
  expect(replies.join()).not.toContain("open-sesame")

  await page.goto(urls.start("order", id))
  await page.getByText("Choose the run’s id").click()
  await page.getByLabel("Run id").fill(id)
  await button(page, "Start run").click()
  await expect(page.getByText("A run has this id already.")).toBeVisible()
  await expect(page.getByRole("link", { name: "Open that run" })).toHaveAttribute("href", urls.run(id))

  await page.goto(urls.start("gate", id))
  await expect(page.getByText("That run is one of the flow order.")).toBeVisible()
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
  const { items } = await server.api.listRuns({ flow: "order", q: "Leeds" })
  expect((await server.api.getRun(items[0]!.id)).payload).toEqual({
    weight: 2.5,
    address: { city: "Leeds" },
    tags: ["fragile"],
    speed: "express",
    secret: "<redacted>"
  })
})

test("pressing Start again after a lost reply opens the one run, and the reason is audited", async ({
  page,
  server
}) => {
  await page.goto(urls.start("failing"))
  await page.getByRole("tab", { name: "JSON" }).click()
  await page.getByLabel("Payload as JSON").fill('{"text": "mislaid"}')
  await page.getByText("Say why").click()
  await page.getByLabel("Why you start it").fill("Ticket 12")
  await page.route("**/api/v1/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await button(page, "Start run").click()
  await expect(page.getByText("No reply from the server")).toBeVisible()
  await button(page, "Start run").click()
  await expect(runStatus(page)).toHaveText("Failed")
  expect((await server.api.listRuns({ flow: "failing", q: "mislaid" })).items).toHaveLength(1)
  const { items } = await server.api.listAudit({ action: "start" })
  expect(items.filter(({ reason }) => reason === "Ticket 12")).toHaveLength(1)
})

test("a start whose idempotency key names a run that exists says so, and links to it", async ({ page, server }) => {
  const { id } = await start(server, "keyed", "completed", { text: "once" })
  await page.goto(urls.start("keyed"))
  await page.getByLabel("Text").fill("once")
  await button(page, "Start run").click()
  await expect(page.getByText("a run has this payload’s key already")).toBeVisible()
  await page.getByRole("link", { name: "Open that run" }).click()
  await expect(page).toHaveURL(urls.run(id))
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
