import { readFileSync } from "node:fs"
import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, region, runStatus, stepIn } from "./support/fixtures.ts"

const flows = join(import.meta.dirname, "support/adoptionFlows.ts")

test("runs that a deploy has quarantined adopt the new plan, and repeat only what a person agrees to @slow", async ({
  page,
  server
}) => {
  const ledger = join(server.directory, "ledger")
  const stepsOf = (order: string) => readFileSync(ledger, "utf8").match(new RegExp(`(?<=^${order} ).*`, "gm"))
  const reaches = (id: string, status: string) =>
    expect.poll(async () => (await server.api.getRun(id)).status).toBe(status)
  const questionOf = async (id: string) => (await server.api.getRun(id)).waits[0]!.taskId!

  await server.start(flows, { ADOPTION_LEDGER: ledger })
  for (const id of ["plain", "asleep", "hasty", "insured"]) {
    await server.api.startRun({ flow: "Order", id, payload: { order: id, insured: id === "insured" } })
    await reaches(id, "suspended")
  }
  const link = await questionOf("asleep")
  await server.kill()
  await server.start(flows, { ADOPTION_LEDGER: ledger, ADOPTION_VERSION: "2" })
  for (const id of ["plain", "insured"]) {
    await server.api.answer(await questionOf(id), true)
    await reaches(id, "quarantined")
  }
  const review = async (id: string) => {
    await page.goto(server.origin + urls.home())
    await page.getByRole("link", { name: `Order ${id}` }).click()
    await page.getByRole("link", { name: "Review the new plan" }).click()
  }
  await page.goto(await server.link())

  await test.step("all with the same difference", async () => {
    await review("plain")
    await expect(page.getByText("The run keeps 2 steps, and repeats nothing.")).toBeVisible()
    await expect(region(page, "Recorded plan").getByRole("button", { name: "Charge card Kept" })).toBeVisible()
    await expect(region(page, "New plan").getByRole("button", { name: "Screen for fraud New" })).toBeVisible()
    await page.getByRole("radio", { name: "All 3 runs with this difference" }).check()
    await server.api.interrupt("hasty")
    await button(page, "Adopt for 3 runs").click()
    await expect(region(page, "Results")).toContainText("2 of 3 runs adopted the new plan. 1 left alone.")
    await region(page, "Results").getByRole("link", { name: "plain" }).click()
    await expect(runStatus(page)).toHaveText("Completed")
    await expect(stepIn(page, "Charge card Replayed")).toBeVisible()
    await server.api.answer(link, true)
    await reaches("asleep", "completed")
    for (const id of ["plain", "asleep"]) expect(stepsOf(id)).toEqual(["charge", "screen", "ship"])
  })

  await test.step("one that needs a choice and consent", async () => {
    await review("insured")
    const adopt = button(page, "Adopt the new plan")
    await page.getByLabel("Where Get quote goes").selectOption({ label: "Get quote no. 1, in Road" })
    await expect(page.getByText("No other run has this difference.")).toBeVisible()
    await expect(adopt).toBeDisabled()
    await isAccessible(page)
    const consent = page.getByRole("checkbox", { name: "“Buy insurance” may happen a second time" })
    await consent.check()

    await server.api.signal("insured", "late", null)
    await adopt.click()
    await expect(region(page, "Adopt").getByRole("alert")).toContainText("changed since the preview")
    await expect(consent).not.toBeChecked()
    await consent.check()
    await adopt.click()
    await expect(runStatus(page)).toHaveText("Completed")
    expect(stepsOf("insured")).toEqual(["charge", "quote", "insure", "screen", "quote", "insure", "ship"])
  })
})
