import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isLive, region, runStatus, stepIn, test } from "./support/fixtures.ts"
import { figure, flowsFile, requestsOf, rowsOf, tab, viewportOf } from "./support/runPage.ts"
import { start } from "./support/runs.ts"

test.use({ flowsFile })

const search = (page) => page.getByRole("combobox", { name: "Find a step" })

test("pan, zoom, selection, text and focus stay through three live updates", async ({ page, server }) => {
  const run = await start(server, "gates", "suspended")
  await page.goto(urls.run(run.id))
  await stepIn(page, /^Import row/).click()
  await expect(figure(page, "Input")).toContainText('"row": 1')

  const seen = [await viewportOf(page).getAttribute("style")]
  const moved = async () => {
    await expect(viewportOf(page)).not.toHaveAttribute("style", seen.at(-1)!)
    seen.push(await viewportOf(page).getAttribute("style"))
  }
  const { x, y } = (await region(page, "Steps").boundingBox())!
  await page.mouse.move(x + 100, y + 250)
  await page.mouse.down()
  await page.mouse.move(x + 180, y + 265, { steps: 3 })
  await page.mouse.up()
  await moved()
  await button(page, "Zoom out").click()
  await moved()
  await page.keyboard.press("ArrowLeft")
  await moved()
  await search(page).fill("signal")

  for (const name of ["one", "two", "three"]) {
    await server.api.signal(run.id, name, null)
    await expect(stepIn(page, new RegExp(`^Signal “${name}” .*Done`))).toBeVisible()
  }
  // The last signal also began a new round, which does not take the selected step away.
  await expect(page.getByText("Round 1 of 2")).toBeVisible()
  await expect(viewportOf(page)).toHaveAttribute("style", seen.at(-1)!)
  await expect(stepIn(page, /^Import row/)).toHaveAttribute("aria-pressed", "true")
  await expect(search(page)).toHaveValue("signal")
  await expect(search(page)).toBeFocused()
  await isAccessible(page)
})

test("children and rounds link both ways, and a toggle shows every recorded node and edge", async ({
  page,
  server
}) => {
  const parent = await start(server, "parent", "suspended")
  const childId = parent.children[0]!.id
  await page.goto(urls.run(parent.id))
  await page.getByRole("link", { name: "Open Child run: Gates" }).click()
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("gates")
  for (const name of ["one", "two", "three"]) await server.api.signal(childId, name, null)
  await expect(stepIn(page, /^Sign off .*Waiting for an answer/)).toBeVisible()

  await button(page, "Previous round").click()
  await page.getByRole("switch", { name: "Every node" }).click()
  const { nodes, edges } = await server.api.getGraph(childId, { round: 0 })
  await expect(page.locator(".react-flow__node")).toHaveCount(nodes.length)
  await expect(page.locator(".react-flow__edge")).toHaveCount(edges.length)
  await isAccessible(page)

  await page.goto(urls.run(childId, { node: "root", round: 0 }))
  await expect(page.getByRole("switch", { name: "Every node" })).toBeChecked()
  await expect(stepIn(page, /^Gates/)).toHaveAttribute("aria-pressed", "true")

  await search(page).fill("next round")
  await page.keyboard.press("Enter")
  await button(page, "Go to round 2").click()
  await expect(page.getByText("Round 2 of 2")).toBeVisible()
  await page.getByRole("link", { name: "Parent run" }).click()
  await expect(stepIn(page, /^Child run: Gates/)).toHaveAttribute("aria-pressed", "true")
})

test("a run of 25,000 events comes in pages, its failure is one click away, and Cancel responds @slow", async ({
  page,
  context,
  server
}) => {
  test.slow()
  const run = await server.api.startRun({ flow: "import", payload: { rows: 25_000 } })
  // On a busy machine so many steps can hold the server up until it drops a connection, so a poll may fail.
  await expect(async () => expect((await server.api.poll(run.id)).answer).toBe("Suspended")).toPass({
    intervals: [250]
  })
  const asked = requestsOf(page)
  await page.goto(urls.run(run.id))
  await isLive(page)
  const group = stepIn(page, /^25,000 in parallel.*25,000 done/)
  await expect(group).toHaveAttribute("aria-expanded", "false")
  await button(page, "Go to the failure").click()
  await expect(figure(page, "Error")).toContainText("No route")
  await expect(stepIn(page, /^Notify partner Failed/)).toBeInViewport()

  await test.step("the group opens, and only what is in view is rendered", async () => {
    await group.press("Enter")
    await expect(group).toBeFocused()
    await expect(stepIn(page, /^Import row/).first()).toBeAttached()
    expect(await page.locator(".react-flow__node").count()).toBeLessThan(300)
    await figure(page, "Minimap").click()
    await expect(page.getByText(/^Row 12\d{3}$/).first()).toBeAttached()
  })

  await test.step("a step that is searched for has a link, which opens the group around it", async () => {
    await search(page).fill("row 24321")
    await expect(page.getByRole("option")).toHaveText([/Row 24321/])
    await page.keyboard.press("Enter")
    await expect(figure(page, "Input")).toContainText('"row": 24321')
    await context.grantPermissions(["clipboard-read", "clipboard-write"])
    await button(page, "Copy a link to the step").click()
    await page.goto(await page.evaluate(() => navigator.clipboard.readText()))
    await expect(region(page, "Steps").getByRole("button", { pressed: true })).toBeInViewport()
    await expect(figure(page, "Input")).toContainText('"row": 24321')
  })

  await test.step("history and timeline are paged", async () => {
    await tab(page, "History").click()
    await expect(page.getByRole("list", { name: "Events" })).toContainText("“Notify partner” failed")
    await button(page, "Next page").click()
    await expect(page.getByRole("list", { name: "Events" })).not.toContainText("Notify partner")
    await expect(rowsOf(page, "Events").getByRole("button")).toHaveCount(100)
    await tab(page, "Timeline").click()
    await expect(page.getByText("Page 1 of 251")).toBeVisible()
    const lists = asked.filter(({ pathname }) => /history|timeline/.test(pathname))
    expect(new Set(lists.map(({ searchParams }) => searchParams.get("limit")))).toEqual(new Set(["100"]))
  })

  await button(page, "Cancel").click()
  await button(page, "Cancel the run").click()
  await expect(runStatus(page)).toHaveText("Cancelled")
})
