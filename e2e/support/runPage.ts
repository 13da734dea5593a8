import { AxeBuilder } from "@axe-core/playwright"
import { expect, type Page } from "@playwright/test"
import { join } from "node:path"

export const flowsFile = join(import.meta.dirname, "runPageFlows.ts")

export const tab = (page: Page, name: string) => page.getByRole("tab", { name })
export const figure = (page: Page, name: string) => page.getByRole("figure", { name, exact: true })
export const rowsOf = (page: Page, name: string) => page.getByRole("list", { name, exact: true }).getByRole("listitem")
export const viewportOf = (page: Page) => page.locator(".react-flow__viewport")

/** Collects the address of each request to the API. */
export const requestsOf = (page: Page) => {
  const asked: Array<URL> = []
  page.on("request", (request) => request.url().includes("/api/v1/runs/") && asked.push(new URL(request.url())))
  return asked
}

const violations = async (page: Page) => {
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] })
  return (await axe.analyze()).violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => ({ id, html, failureSummary }))
  )
}

/** Runs axe in the light at desktop width and in the dark at phone width, where the page must also fit. */
export const expectAccessible = async (page: Page) => {
  const desktop = page.viewportSize()!
  expect(await violations(page)).toEqual([])
  await page.emulateMedia({ colorScheme: "dark" })
  await page.setViewportSize({ width: 360, height: 740 })
  expect(await violations(page)).toEqual([])
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  await page.emulateMedia({ colorScheme: "light" })
  await page.setViewportSize(desktop)
}
