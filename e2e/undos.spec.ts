import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, runStatus, stepIn } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"

test("an undo that fails waits for a person, and the rest then run @slow", async ({ page, server }) => {
  await server.start(join(import.meta.dirname, "support/undoFlows.ts"))
  await page.goto(await server.link())
  const { id } = await start(server, "trip", "suspended")
  const dialog = page.getByRole("dialog")
  await page.goto(server.origin + urls.run(id))
  await expect(stepIn(page, /Refund flight/)).toContainText("Not run")

  await button(page, "Cancel").click()
  await expect(dialog).toContainText("Refund flight, to undo “Book flight”")
  await page.keyboard.press("Escape")

  await server.api.signal(id, "go", null)
  await expect(page.getByText("The undo of “Book flight” has failed", { exact: true })).toBeVisible()
  await expect(stepIn(page, /Book flight/)).toContainText("Undo failed")
  await isAccessible(page)

  await button(page, "Mark as dealt with").click()
  await dialog.getByRole("textbox", { name: "What was done" }).fill("Took a voucher")
  await dialog.getByRole("button", { name: "Mark as dealt with" }).dblclick()
  await expect(runStatus(page)).toHaveText("Failed")
  await expect(stepIn(page, /Book room/)).toContainText("Undone")
  await expect(stepIn(page, /Book flight/)).toContainText("Dealt with")

  await button(page, "Retry from there").click()
  await expect(dialog).toContainText("“Book room” was undone, so it runs again under a new invocation key.")
  await expect(dialog).toContainText("Does “Book flight” still stand?")
})
