import { urls } from "../components/urls.ts"
import { button, expect, isolated as test, region, runStatus, stepIn } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"
import { testFlows } from "./support/Server.ts"

test("a step that a crash cut off holds its run until a person says what happened", async ({ page, server }) => {
  await server.start(testFlows)
  await page.goto(await server.link())
  const run = await start(server, "cut-off", "running")
  await page.goto(server.origin + urls.run(run.id))
  await expect(stepIn(page, "Transfer Running Irreversible")).toBeVisible()

  await server.kill()
  await server.start(testFlows)
  await expect(runStatus(page)).toHaveText("Quarantined")
  await expect(page.getByText("Nobody knows whether “Transfer” took effect")).toBeVisible()
  await expect(button(page, "Resume")).toBeHidden()

  await button(page, "Say what happened").click()
  await page.getByRole("radio", { name: /^It took effect/ }).check()
  await page.getByRole("textbox", { name: "Result" }).fill("receipt-7")
  await button(page, "Record the decision").click()
  await expect(runStatus(page)).toHaveText("Completed")
  await expect(region(page, "Result")).toContainText('"receipt-7"')
})
