import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isLive, runStatus, test } from "./support/fixtures.ts"
import { rows, tick } from "./support/lists.ts"
import { start } from "./support/runs.ts"

test("keys go to pages and move through a list, but never while a person types", async ({ page, server }) => {
  for (const id of ["keyed-1", "keyed-2"]) await start(server, "gate", "suspended", {}, id)
  await page.goto(urls.flows())
  await isLive(page)
  // The keys lead to the pages that the person may see, which the sidebar lists once it knows who that is.
  await expect(page.getByRole("link", { name: "Runs", exact: true })).toBeVisible()
  await page.keyboard.type("gr")
  await expect(page.getByRole("heading", { name: "Runs", exact: true })).toBeVisible()

  const search = page.getByLabel("Search by id, key or payload")
  await page.keyboard.type("/gi?jx/")
  await expect(search).toHaveValue("gi?jx/")
  await search.fill("keyed-")
  await expect(rows(page)).toHaveText([/keyed-2/, /keyed-1/])
  await page.keyboard.press("Enter")
  await page.keyboard.type("jx")
  await expect(tick(page, "keyed-1")).toBeChecked()
  await page.keyboard.press("ArrowUp")

  await page.keyboard.press("?")
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toContainText("Overviewgo")
  await isAccessible(page)
  await page.keyboard.press("Escape")
  await expect(rows(page).first().getByRole("link")).toBeFocused()
  await page.keyboard.press("Enter")
  await expect(page).toHaveURL(urls.run("keyed-2"))
})

test("the palette leads to runs, flows, saved views and pages, and changes the theme", async ({ page, server }) => {
  const id = "palette/7 #?é <img src=x onerror=alert(1)>"
  await start(server, "failing", "failed", { text: "marmalade" }, id)
  await page.goto(urls.runs({ q: "marmalade" }))
  await button(page, "Save view").click()
  await page.getByLabel("Name").fill("Sticky ones")
  await button(page, "Save").click()
  await expect(page.getByRole("dialog")).toBeHidden()

  const find = async (text: string, first: string) => {
    await page.keyboard.press("Control+k")
    await page.getByRole("dialog").getByRole("combobox").fill(text)
    await expect(page.getByRole("dialog").getByRole("option", { selected: true })).toContainText(first)
  }
  const choose = async (text: string, first: string) => {
    await find(text, first)
    await page.keyboard.press("Enter")
  }

  await find("marmalade", id)
  await isAccessible(page)
  await page.keyboard.press("Enter")
  await expect(page).toHaveURL(urls.run(id))
  await expect(runStatus(page)).toHaveText("Failed")
  await choose("start order", "Start order")
  await expect(page).toHaveURL(urls.start("order"))
  await choose("sticky", "Sticky ones")
  await button(page, "Delete view").click()
  await expect(page).toHaveURL(urls.runs({ q: "marmalade" }))
  await choose("dark", "Use the dark theme")
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(13, 15, 19)")
  await choose("flows", "Flows")
  await expect(page).toHaveURL(urls.flows())
})
