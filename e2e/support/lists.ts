import type { Page } from "@playwright/test"

export const rows = (page: Page) => page.getByRole("list", { name: "Runs" }).getByRole("listitem")
export const chips = (page: Page) => page.getByRole("list", { name: "Filters" }).getByRole("button")
export const tick = (page: Page, id: string) => page.getByRole("checkbox", { name: `Select ${id}`, exact: true })

/** A payload of the flow `order`. */
export const order = (city: string, secret: string) => ({
  weight: 1,
  address: { city },
  tags: [],
  speed: "standard",
  secret
})
