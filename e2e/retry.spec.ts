import { join } from "node:path"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, region, runStatus, stepIn } from "./support/fixtures.ts"
import { reaches, start } from "./support/runs.ts"

test("a failed run is taken from the overview, through a retry from its step, to a completed run", async ({
  page,
  server
}) => {
  await server.start(join(import.meta.dirname, "support/retryFlows.ts"))
  const { waits } = await start(server, "order", "suspended", { order: "A-7" }, "order-7")
  await server.api.answer(waits[0]!.taskId!, true)
  await reaches(server, "order-7", "failed")
  const { name } = await server.api.me()

  await page.goto(await server.link())
  await region(page, "Failures by flow and fault")
    .getByRole("link", { name: /^order/ })
    .click()
  await page.getByTitle("order-7", { exact: true }).click()
  await stepIn(page, /^Child run: Dispatch/).click()
  await button(page, "Retry from here").click()

  const dialog = page.getByRole("dialog")
  await expect(dialog.getByRole("status", { name: "What would happen" })).toContainText(
    `2 steps are kept, 1 runs again and 1 had not begun. What ${name} answered is kept.`
  )
  for (const card of [/^Charge card Kept/, /^Child run: Dispatch Runs again/, /^Tell buyer Not begun/]) {
    await expect(dialog.getByRole("button", { name: card })).toBeAttached()
  }
  await expect(button(page, "Start the retry")).toBeDisabled()
  await isAccessible(page)
  await dialog.getByRole("checkbox", { name: "Let “Book courier” run again" }).check()
  await dialog.getByLabel("Reason").fill("The printer is mended")
  await button(page, "Start the retry").click()

  await expect(runStatus(page)).toHaveText("Completed")
  await stepIn(page, /^Approval/).click()
  await expect(page.locator("#step")).toContainText(`did not run again.Answered by ${name}`)
  await page.getByRole("link", { name: "Open the earlier run" }).click()
  await expect(runStatus(page)).toHaveText("Failed")
  await expect(page.getByText("This run was retried from “Dispatch”")).toBeVisible()
  await expect(page.getByRole("button", { name: /^Retry from/ })).toHaveCount(0)
  await page.getByRole("link", { name: "Open the retry" }).click()
  await expect(runStatus(page)).toHaveText("Completed")
})

test(
  "a retry asks whether a booking that a catch may have cancelled still stands",
  { tag: "@slow" },
  async ({ page, server }) => {
    await server.start(join(import.meta.dirname, "support/retryFlows.ts"))
    await start(server, "trip", "failed", { order: "A-7" }, "trip-7")
    await page.goto(await server.link())
    await region(page, "Failures by flow and fault").getByRole("link", { name: /^trip/ }).click()
    await page.getByTitle("trip-7", { exact: true }).click()
    await stepIn(page, /^Book train/).click()
    await button(page, "Retry from here").click()

    const dialog = page.getByRole("dialog")
    const answer = (step: string, name: RegExp) =>
      dialog
        .getByRole("radiogroup", { name: `Does “${step}” still stand?` })
        .getByRole("radio", { name })
        .check()
    await dialog.getByRole("checkbox", { name: "Let “Cancel room” run again" }).check()
    await answer("Check dates", /^It stands/)
    await expect(button(page, "Start the retry")).toBeDisabled()
    await answer("Book room", /^It was undone/)
    await expect(dialog.getByRole("status", { name: "What would happen" })).toContainText("“Book room” was undone")
    await isAccessible(page)
    for (const step of ["Book room", "Cancel room"]) {
      await dialog.getByRole("checkbox", { name: `Let “${step}” run again` }).check()
    }
    await button(page, "Start the retry").dblclick()
    await expect(runStatus(page)).toHaveText("Completed")
    expect((await server.api.listRuns()).items).toHaveLength(2)
  }
)
