import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, region, runStatus } from "./support/fixtures.ts"

const flows = join(import.meta.dirname, "support/rewordingFlows.ts")

test("an answer counts only for the amount that its giver saw", { tag: "@slow" }, async ({ page, server }) => {
  const deploy = async (amount: number) => {
    await server.kill()
    await server.start(flows, { REFUND_AMOUNT: String(amount) })
  }
  const run = () => server.api.getRun("refund")
  await server.start(flows, { REFUND_AMOUNT: "100" })
  await server.api.startRun({ flow: "Refund", id: "refund", payload: {} })
  await expect.poll(async () => (await run()).status).toBe("suspended")
  await page.goto(await server.link())
  await page.goto(server.origin + urls.task((await run()).waits[0]!.taskId!))
  await expect(region(page, "Details")).toContainText("100")

  await test.step("a page that was open through a deploy", async () => {
    await deploy(250)
    await button(page, "Yes").dblclick()
    await expect(page.getByText("The question has changed, so your answer was not recorded")).toBeVisible()
    await expect(region(page, "Details")).toContainText("250")
    await isAccessible(page)
    await button(page, "Yes").click()
    await expect.poll(async () => (await run()).waits[0]?.signal).toBe("funds")
  })

  await test.step("a deploy after the answer", async () => {
    await deploy(900)
    await server.api.signal("refund", "funds", null)
    await page.goto(server.origin + urls.run("refund"))
    await expect(page.getByRole("link", { name: "Review the new plan" })).toBeVisible()
    await expect(page.getByText("Held until the flow’s code fits it again")).toBeVisible()
    await page.getByRole("link", { name: "Review the new plan" }).click()
    await expect(region(page, "What was answered")).toContainText("250")
    await expect(region(page, "What the new plan asks")).toContainText("900")
    await expect(button(page, "Adopt the new plan")).toBeDisabled()
    await isAccessible(page)

    const choice = page.getByLabel("The answer to Approve refund")
    await choice.selectOption({ label: "Ask again" })
    await expect(page.getByText("Its answer is not used.")).toBeVisible()
    await expect(button(page, "Adopt the new plan")).toBeEnabled()
    await page.getByLabel("Where Approve refund goes").selectOption({ index: 0 })
    await page.getByRole("checkbox", { name: /Keep the answer/ }).check()
    await button(page, "Adopt the new plan").click()
    await expect(runStatus(page)).toHaveText("Completed")
  })
})
