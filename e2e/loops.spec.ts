import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, stepIn } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"

test("a loop shows its counts, and leads to each of its items @slow", async ({ page, server }) => {
  await server.start(join(import.meta.dirname, "support/loopFlows.ts"))
  await page.goto(await server.link())
  const { id, waits } = await start(server, "batch", "suspended")
  const items = page.getByRole("list", { name: "Items" })
  await page.goto(server.origin + urls.run(id))

  await stepIn(page, /^Orders.*0 of 45 done 1 failed 3 waiting/).click()
  await expect(items).toContainText("The card of order 101 has expired")
  await server.api.answer(waits[0]!.taskId!, true)
  await expect(stepIn(page, /^Orders.*1 of 45 done/)).toBeVisible()
  await isAccessible(page)

  await items.getByRole("button", { name: /Item 1/ }).click()
  await expect(page).toHaveURL(/orders\.each\.1\.step\.charge/)
  await expect(page.getByRole("figure", { name: "Input" })).toContainText("101")
  await expect(stepIn(page, /^Charge.*Failed/)).toBeVisible()

  await button(page, "All items").click()
  await page.getByRole("spinbutton", { name: "Item number" }).fill("0")
  await button(page, "Go to item").click()
  await expect(stepIn(page, /^Lines.*2 of 2 done/)).toBeVisible()
})
