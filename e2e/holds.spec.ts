import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, region, runStatus } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"

const flows = join(import.meta.dirname, "support/holdFlows.ts")

test("a quarantine holds a run's family, and a lost rollback waits for a person @slow", async ({ page, server }) => {
  await server.start(flows)
  await page.goto(await server.link())
  const { id } = await start(server, "tour", "suspended")
  const [child] = (await server.api.getRun(id)).children
  const dialog = page.getByRole("dialog")

  await test.step("the dialog says what is held", async () => {
    await page.goto(server.origin + urls.run(id))
    await button(page, "Quarantine").click()
    await expect(dialog).toContainText("This also holds 2 unfinished runs that it led to and 1 queue item.")
    await dialog.getByRole("textbox", { name: "Reason" }).fill("The card may be stolen")
    await button(page, "Quarantine the run").click()
    await expect(runStatus(page)).toHaveText("Quarantined")
  })

  await test.step("a child leads to the run that holds it, whose preview has the child's payment", async () => {
    await server.api.signal(child!.id, "go", null)
    await page.goto(server.origin + urls.run(child!.id))
    await expect(page.getByText("“The card may be stolen”").first()).toBeVisible()
    await expect(button(page, "Resume")).toBeHidden()
    await isAccessible(page)
    await page.getByRole("link", { name: "Open that run" }).click()
    await button(page, "Resume").click()
    await expect(dialog).toContainText("2 descendants are freed with it. 1 queue item goes to a worker.")
    await expect(dialog).toContainText("“Pay” will run, and cannot be undone.")
  })

  await test.step("after a restart and a cancel, each child owes its rollback", async () => {
    await server.kill()
    await server.start(flows)
    await server.api.interrupt(id)
    await page.goto(server.origin)
    const owed = region(page, "Rollback owed").getByRole("link", { name: /1 rollback owed/ })
    await expect(owed).toHaveCount(2)
    await owed.first().click()
    await expect(page.getByText("“Book room”: its rollback was lost when a server stopped.")).toBeVisible()
    await isAccessible(page)
    await button(page, "Mark as dealt with").click()
    await dialog.getByRole("textbox", { name: "What was done" }).fill("Rang the hotel")
    await dialog.getByRole("button", { name: "Mark as dealt with" }).dblclick()
    await expect(page.getByText("The missed rollbacks are dealt with", { exact: true })).toBeVisible()
    expect((await server.api.countRuns({ rollbackOwed: true })).count).toBe(1)
  })
})
