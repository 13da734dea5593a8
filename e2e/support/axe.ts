import { AxeBuilder } from "@axe-core/playwright"
import { expect, type Page } from "@playwright/test"

const violations = async (page: Page) => {
  const found = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze()
  return found.violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => ({ id, html, failureSummary }))
  )
}

/** Checks the page as it is, and again dark on a phone, which it must fit. */
export const isAccessible = async (page: Page) => {
  const size = page.viewportSize()!
  expect(await violations(page)).toEqual([])
  await page.emulateMedia({ colorScheme: "dark" })
  await page.setViewportSize({ width: 360, height: 740 })
  expect(await violations(page)).toEqual([])
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  await page.emulateMedia({ colorScheme: "light" })
  await page.setViewportSize(size)
}
