import { button, expect, isolated as test } from "./support/fixtures.ts"
import { testFlows } from "./support/Server.ts"

const email = "operator@example.com"
const password = "a long enough password"
const newPassword = "another long password"

test("the first admin comes in by the link, sets a password, signs out and signs in again @slow", async ({
  page,
  server
}) => {
  await server.start(testFlows)
  const link = await server.link()
  const enter = async (secret: string, submit: string) => {
    await page.getByLabel("Email", { exact: true }).fill(email)
    await page.getByLabel("Password", { exact: true }).fill(secret)
    await button(page, submit).click()
  }

  await test.step("a stranger is sent to sign in from every page", async () => {
    for (const path of [
      "/",
      "/runs",
      "/runs/a",
      "/inbox",
      "/inbox/1",
      "/flows",
      "/flows/start?flow=gate",
      "/people",
      "/tokens",
      "/workers",
      "/audit",
      "/notifications",
      "/account"
    ]) {
      await page.goto(server.origin + path)
      await expect(page.getByRole("heading", { name: "Sign in to Signalbox" })).toBeVisible()
    }
  })

  await test.step("a password is urged until it is set", async () => {
    await page.goto(link)
    await expect(page.getByRole("heading", { name: "No runs yet" })).toBeVisible()
    await page.getByRole("link", { name: "Set an email and password" }).click()
    await enter(password, "Set password")
    await expect(page.getByRole("button", { name: /^Account/ })).toContainText(email)
    await page.getByRole("link", { name: "Inbox" }).click()
    await expect(page.getByRole("heading", { name: "Nothing to answer" })).toBeVisible()
    await expect(page.getByRole("link", { name: "Set an email and password" })).toBeHidden()
  })

  await test.step("changing it takes the current one", async () => {
    await page.goto(`${server.origin}/account`)
    const change = async (current: string) => {
      await page.getByLabel("Current password").fill(current)
      await page.getByLabel("New password").fill(newPassword)
      await button(page, "Change password").click()
    }
    await change("not the password")
    await expect(page.getByText("The password was not changed")).toBeVisible()
    await change(password)
    await expect(page.getByText("Your password is changed")).toBeVisible()
  })

  await test.step("signing out ends the session in every tab", async () => {
    const other = await page.context().newPage()
    await other.goto(`${server.origin}/flows`)
    await expect(other.getByRole("heading", { name: "gate", exact: true })).toBeVisible()
    await page.getByRole("button", { name: /^Account/ }).click()
    await page.getByRole("menuitem", { name: "Sign out" }).click()
    await expect(page).toHaveURL(/\/sign-in/)
    await expect(other).toHaveURL(/\/sign-in/)
  })

  await test.step("the link does not work twice", async () => {
    await page.goto(link)
    await expect(page.getByText("That link was used or has expired")).toBeVisible()
  })

  await test.step("only the right password leads on to the page that was asked for", async () => {
    await page.goto(`${server.origin}/runs?status=failed`)
    await expect(page.getByRole("button", { name: /^Continue with/ })).toBeHidden()
    await enter(password, "Sign in")
    await expect(page.getByText("Could not sign in")).toBeVisible()
    await enter(newPassword, "Sign in")
    await expect(page).toHaveURL(`${server.origin}/runs?status=failed`)
  })
})
