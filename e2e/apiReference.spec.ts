import { expect, test } from "./support/fixtures.ts"

test("the API's reference opens from the console, sends a request, and asks nothing of another origin @slow", async ({
  context,
  page,
  server
}) => {
  await page.goto(server.origin)
  const asked: Array<string> = []
  const refused: Array<string> = []
  context.on("request", (request) => asked.push(request.url()))
  // What the page's policy blocks never becomes a request.
  context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && refused.push(message.text()))

  await page.getByRole("button", { name: "Account" }).click()
  const [reference] = await Promise.all([
    context.waitForEvent("page"),
    page.getByRole("menuitem", { name: "API reference" }).click()
  ])
  await reference.getByRole("link", { name: /^See how reloading goes/ }).click()
  await expect(reference.getByRole("heading", { name: "See how reloading goes" })).toBeVisible()
  await reference.getByRole("button", { name: "Test Request (get /api/v1/dev)" }).click()
  const [reply] = await Promise.all([
    reference.waitForResponse(`${server.origin}/api/v1/dev`),
    reference.getByRole("button", { name: /^Send/ }).first().click()
  ])
  expect(reply.status()).toBe(200)

  expect(asked).toContain(`${server.origin}/api/openapi.json`)
  expect(asked.filter((url) => new URL(url).origin !== server.origin)).toEqual([])
  expect(refused).toEqual([])
})
