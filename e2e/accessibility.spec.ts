import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, stepIn, test } from "./support/fixtures.ts"
import { ask, reaches, start } from "./support/runs.ts"

const schema = {
  type: "object",
  properties: { approve: { type: "boolean" }, cap: { type: "integer" } },
  required: ["approve"]
}
const longWord = "W".repeat(120)

/** Each brings a page into a state that is worth checking. */
const pages = {
  "a run with a step open": async (page, server) => {
    await page.goto(urls.run((await start(server, "recovering", "completed", {}, longWord)).id))
    await stepIn(page, /^Call carrier/).click()
    await page.getByRole("figure", { name: "Error" }).waitFor()
  },
  "a quarantined run": async (page, server) => {
    const { runId } = await ask(server, { kind: "confirm" })
    await server.api.quarantine(runId, longWord)
    await reaches(server, runId, "quarantined")
    await page.goto(urls.run(runId))
    await stepIn(page, /Ask a person/).waitFor()
  },
  "a dialog": async (page, server) => {
    await page.goto(urls.run((await start(server, "gate", "suspended")).id))
    await button(page, "Cancel").click()
  },
  "the inbox": async (page, server) => {
    await ask(server, { kind: "confirm", name: longWord, prompt: longWord, timeoutMs: 600_000 })
    await page.goto(urls.inbox())
    await page.getByRole("list", { name: "Open questions" }).waitFor()
  },
  "a question with errors": async (page, server) => {
    await page.goto(urls.task((await ask(server, { kind: "json", schema, prompt: `# Check\n\n${longWord}` })).id))
    await button(page, "Send answer").click()
  },
  "a receipt": async (page, server) => {
    await page.goto(urls.task((await ask(server, { kind: "confirm" })).id))
    await button(page, "Yes").click()
    await page.getByText("Your answer was recorded").waitFor()
  },
  "the account": async (page) => {
    await page.goto(urls.account())
    await button(page, "Set password").waitFor()
  },
  "sign-in": (page) => page.goto(urls.signIn()),
  "a missing page": (page) => page.goto("/nowhere")
}

test("each page passes axe in both themes, and fits a phone @slow", async ({ page, server }) => {
  test.slow()
  for (const [name, open] of Object.entries(pages)) {
    await test.step(name, async () => {
      await open(page, server)
      await isAccessible(page)
    })
  }
})

test("the theme follows the system until one is chosen, which outlasts a reload", async ({ page }) => {
  const body = page.locator("body")
  await page.emulateMedia({ colorScheme: "dark" })
  await page.goto(urls.flows())
  await expect(body).toHaveCSS("background-color", "rgb(13, 15, 19)")
  await page.getByRole("button", { name: /^Account/ }).click()
  await page.getByRole("menuitemradio", { name: "Light" }).click()
  await expect(body).toHaveCSS("background-color", "rgb(247, 247, 249)")
  await page.reload()
  await expect(body).toHaveCSS("background-color", "rgb(247, 247, 249)")
})
