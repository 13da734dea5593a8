import { hostname } from "node:os"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { expect, isolated as test } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"
import { demoFlows, testFlows } from "./support/Server.ts"

test("the Workers page shows the process, and leads to the runs whose flow a deploy has dropped @slow", async ({
  page,
  server
}) => {
  await server.start(testFlows)
  const { id } = await start(server, "gate", "suspended")
  await server.kill()
  await server.start(demoFlows, { SIGNALBOX_MAX_ACTIVE_RUNS: "25" })
  await page.goto(await server.link())
  await page.goto(server.origin + urls.workers())

  const worker = page.getByRole("list", { name: "Workers" })
  await expect(worker.getByRole("heading")).toContainText(hostname())
  await expect(worker).toContainText(/Working.*serves this page.*of 25 places/)
  await worker.getByText(/^\d+ flows$/).click()
  const flows = (await server.api.listFlows()).items.map(({ name }) => name)
  await expect(worker.getByRole("list", { name: "Its flows" }).getByRole("listitem")).toHaveText(flows.toSorted())
  await isAccessible(page)

  const missing = page.getByRole("list", { name: "Missing flows" })
  await expect(missing).toHaveText("gate: 1 run")
  await missing.getByRole("link").click()
  await expect(page.locator(`a[href="${urls.run(id)}"]`)).toBeVisible()
})
