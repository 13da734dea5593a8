import type { Page } from "@playwright/test"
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
