import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { expect, isLive, isolated as test } from "./support/fixtures.ts"

const template = readFileSync(join(import.meta.dirname, "../templates/flows.ts"), "utf8")

test("under dev, a save that fails shows as text on each page until one loads @slow", async ({ page, server }) => {
  const save = (text: string) => writeFileSync(join(server.directory, "flows.ts"), text)
  const banner = page.getByRole("main").getByRole("alert")
  save("const = 1")
  await server.start("flows.ts", {}, "dev")
  await page.goto(await server.link())
  await expect(banner).toContainText(/Your flows did not load.*flows\.ts:1:/s)

  await page.goto(server.origin + urls.flows())
  await isLive(page)
  save(template)
  await expect(page.getByText("Asks for approval, then pays.")).toBeVisible()
  await expect(banner).toBeHidden()
  await expect(page.getByText("Set an email and password")).toBeHidden()

  save(`${template}throw new Error("<img src=x onerror=alert(1)>")`)
  await expect(banner).toContainText(/Your last save did not load.*<img src=x onerror=alert\(1\)>/s)
  await isAccessible(page)

  save(`${template}Promise.reject(new Error("forgotten"))`)
  await expect(banner).toContainText(/Nothing caught this error.*forgotten/s)

  save(template.replace("actions: [pay]", "actions: []").replace("then pays", "and cannot pay"))
  await expect(banner).toContainText('refund: The action "pay" has no implementation')
  await expect(page.getByText("Asks for approval, then pays.")).toBeVisible()
})
