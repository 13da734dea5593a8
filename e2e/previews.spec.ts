import { join } from "node:path"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, region, runStatus } from "./support/fixtures.ts"
import { start } from "./support/runs.ts"

const flowsFile = join(import.meta.dirname, "support/previewFlows.ts")

test("each stuck run is taken from the overview to its end, with a preview on the way @slow", async ({
  page,
  server
}) => {
  test.slow()
  await server.start(flowsFile)
  await start(server, "sale", "running", { order: "A-7" }, "sale-1")
  await expect.poll(async () => (await server.api.getGraph("sale-1")).nodes[0]?.state).toBe("running")
  for (const n of [1, 2, 3]) await start(server, "shipment", "suspended", { order: `B-${n}` }, `shipment-${n}`)
  await start(server, "quote", "suspended", { order: "C-1" }, "quote-1")
  await start(server, "cool-off", "suspended", { order: "D-1" }, "cool-off-1")
  await server.kill()
  await server.start(flowsFile)
  await page.goto(await server.link())

  const dialog = page.getByRole("dialog")
  const summary = dialog.getByRole("status", { name: "What would happen" })
  const open = async (need: string, name: string | RegExp) => {
    await page.getByRole("link", { name: "Overview" }).first().click()
    await region(page, need).getByRole("link", { name }).click()
  }

  await test.step("a resume, which is refused once the run has moved on", async () => {
    await open("Parked on a failure", /shipment-1/)
    await button(page, "Resume").click()
    await expect(summary).toHaveText(
      "1 step replays from the record, 2 run now and 1 depends on something not yet known. The run then completes."
    )
    await expect(dialog).toContainText("“Ship parcel” will run, and cannot be undone.")
    for (const name of ["Load order From the record", "Check stock Will run", "Tell buyer May run Irreversible"]) {
      await expect(dialog.getByRole("button", { name })).toBeAttached()
    }
    await isAccessible(page)

    await server.api.quarantine("shipment-1", "Wait for the count")
    await button(page, "Resume the run").click()
    await expect(dialog.getByRole("alert")).toContainText("has changed since the preview")
    await button(page, "Resume the run").click()
    await expect(runStatus(page)).toHaveText("Completed")
  })

  await test.step("a bulk resume, with its total", async () => {
    await open("Parked on a failure", /2 runs/)
    await expect(page.getByTitle("shipment-3", { exact: true })).toBeVisible()
    await page.getByRole("checkbox").first().check()
    await button(page, "Resume").click()
    await expect(summary).toHaveText("4 steps run now and 2 may run. 2 runs complete.")
    await expect(dialog).toContainText("“Ship parcel” (2 times) will run")
    await button(page, "Resume 2 runs").click()
    await expect.poll(async () => (await server.api.countRuns({ status: ["completed"] })).count).toBe(3)
  })

  await test.step("a decision, in a form from the step's schema", async () => {
    await open("Unknown outcome", /sale-1/)
    await button(page, "Say what happened").click()
    const { key } = (await server.api.getRun("sale-1")).unknownSteps[0]!
    await expect(region(page, "What to look up")).toContainText(new RegExp(`${key}.*"A-7".*which has stopped`, "s"))
    await page.getByRole("radio", { name: /^It took effect/ }).check()
    await page.getByLabel("Receipt").fill("ch_81")
    await page.getByLabel("Cents").fill("9.5")
    await button(page, "Record the decision").click()
    await expect(page.getByLabel("Cents")).toHaveAttribute("aria-invalid", "true")
    await isAccessible(page)
    await page.getByLabel("Cents").fill("950")
    await button(page, "Record the decision").click()
    await expect(runStatus(page)).toHaveText("Completed")
    await expect(region(page, "Result")).toContainText("ch_81")
  })

  await test.step("retry now", async () => {
    await open("Retrying", /quote-1/)
    await button(page, "Retry now").click()
    await expect(summary).toHaveText("1 step runs now. The run then completes.")
    await button(page, "Retry the step").click()
    await expect(runStatus(page)).toHaveText("Completed")
  })

  await test.step("wake now, for a run that needs nobody and so is found in the list", async () => {
    await page.getByRole("link", { name: "Overview" }).first().click()
    await expect(page.getByText("Nothing needs a person")).toBeVisible()
    await page.getByRole("link", { name: "Runs", exact: true }).first().click()
    await page.getByTitle("cool-off-1", { exact: true }).click()
    await button(page, "Wake now").click()
    await expect(dialog).toContainText("“Ship parcel” will run, and cannot be undone.")
    await button(page, "End the timer").click()
    await expect(runStatus(page)).toHaveText("Completed")
  })
})
