import { readFileSync } from "node:fs"
import { urls } from "../components/urls.ts"
import { makeClient } from "../lib/api/client.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test } from "./support/fixtures.ts"
import { startOutside } from "./support/outside.ts"
import { approvalFlows, askAs, password } from "./support/people.ts"

const email = "new@example.com"
const hostile = '=1+1 <img src=x onerror="alert(1)">'

test("an admin manages people, groups and tokens, and reads the audit log and notifications @slow", async ({
  page,
  browser,
  server
}) => {
  test.slow()
  const outside = await startOutside()
  await server.start(approvalFlows, outside.settings)
  await page.goto(await server.link())
  const task = await askAs(page, server, "payout", { name: "Bonus", prompt: "Well?" }, "run-1")
  const guest = await browser.newPage({ baseURL: server.origin })

  const dialog = page.getByRole("dialog")
  const rows = (list: string) => page.getByRole("list", { name: list, exact: true }).getByRole("listitem")
  const goTo = (name: string) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).click()
  const confirm = (name: string) => dialog.getByRole("button", { name, exact: true }).click()
  const change = async (whom: string, how: string) => {
    await button(page, `Change ${whom}`).click()
    await page.getByRole("menuitem", { name: how }).click()
  }
  const shownOnce = async () => {
    const secret = await dialog.locator("code").innerText()
    await confirm("Done")
    await expect(page.getByText(secret)).toBeHidden()
    return secret
  }

  await test.step("sign-in offers the identity provider", async () => {
    await guest.goto(urls.task(task.id))
    await button(guest, "Continue with Example ID").click()
    await guest.waitForURL(`${outside.origin}/authorize?**`)
  })

  await test.step("someone is invited into a group, by a link that works once", async () => {
    await goTo("People")
    await button(page, "New group").click()
    await dialog.getByLabel("Name").fill("finance")
    await confirm("Create group")
    await button(page, "Invite someone").click()
    await dialog.getByLabel("Email").fill(email)
    await dialog.getByLabel("Role").selectOption("Viewer")
    await dialog.getByLabel("finance").check()
    await isAccessible(page)
    await confirm("Make the link")
    const link = await shownOnce()
    await expect(rows("People").filter({ hasText: email })).toHaveText(`${email} InvitedViewer · finance`)
    await expect(rows("Groups")).toHaveText([`finance ${email}`])
    await isAccessible(page)

    await guest.goto(link)
    await guest.getByLabel("Password").fill(password)
    await button(guest, "Set password").click()
    await guest.waitForURL(urls.home())
    await guest.goto(link)
    await expect(guest.getByText("This link was used or has expired")).toBeVisible()
  })

  await test.step("a viewer is offered no command, until their role changes", async () => {
    await guest.goto(urls.run("run-1"))
    await expect(guest.getByRole("status", { name: "Status" })).toHaveText("Waiting")
    await expect(guest.getByRole("main").getByRole("button", { name: /^(Cancel|Resume|Quarantine|More)/ })).toHaveCount(
      0
    )
    await expect(guest.getByRole("link", { name: /^(Run again|Answer|People|API tokens|Audit log)/ })).toHaveCount(0)
    await guest.goto(urls.task(task.id))
    await expect(guest.getByText("You cannot answer this question")).toBeVisible()
    await expect(guest.getByRole("main").getByRole("button")).toHaveCount(0)

    await change(email, "Change role")
    await dialog.getByLabel("Role").selectOption("Operator")
    await confirm("Change role")
    await expect(button(guest, "Yes")).toBeEnabled()
    await expect(guest.getByRole("link", { name: "Audit log" })).toBeVisible()
  })

  await test.step("they leave the group, and are signed out when they are removed", async () => {
    await change(email, "Change groups")
    await dialog.getByLabel("finance").uncheck()
    await confirm("Save")
    await expect(rows("Groups")).toHaveText(["finance No members"])
    await change(email, "Remove")
    await dialog.getByLabel("Reason").fill(hostile)
    await confirm("Remove")
    await expect(rows("People").filter({ hasText: email })).toHaveCount(0)
    await expect(guest).toHaveURL(/\/sign-in/)
    await guest.close()
  })

  await test.step("a token is shown once, and works until it is revoked", async () => {
    await goTo("API tokens")
    await button(page, "New token").click()
    await dialog.getByLabel("Name").fill("reports")
    await confirm("Create token")
    const program = makeClient({ baseUrl: server.origin, token: await shownOnce() })
    expect(await program.me()).toMatchObject({ role: "viewer" })
    await button(page, "Revoke reports").click()
    await confirm("Revoke")
    await expect(rows("Tokens")).toHaveText([/^reports.*Revoked$/])
    await expect(program.me()).rejects.toMatchObject({ status: 401 })
    await isAccessible(page)
  })

  await test.step("a notification that failed says why, and can be retried", async () => {
    await goTo("Notifications")
    await expect(rows("Channels")).toHaveText([/^WebhookOff/, "SlackOn1 failed", /^MailOff/])
    await expect(rows("Deliveries")).toHaveText([/^FailedA question was asked in payout.*403/])
    await isAccessible(page)
    outside.mendHook()
    await button(page, "Retry now").click()
    await expect(rows("Deliveries")).toHaveText([/^Delivered/])
  })

  await test.step("the audit log has it all, and exports what its filters match", async () => {
    await goTo("Audit log")
    await expect(rows("Entries").first()).toContainText("Retried a notification")
    await isAccessible(page)
    await page.getByLabel("Who").fill("new@")
    await expect(rows("Entries")).toHaveText([/Set a password by link/])
    await page.getByLabel("Last day").fill("2020-01-01")
    await button(page, "Clear the filters").click()
    await page.getByLabel("What").selectOption("Removed a person")
    await page.getByLabel("Last day").fill(await page.evaluate(() => new Date().toLocaleDateString("sv")))
    await expect(rows("Entries")).toContainText([`Removed a person: ${email}Why: ${hostile}`])
    await button(page, "Export").click()
    const download = page.waitForEvent("download")
    await page.getByRole("menuitem", { name: /CSV/ }).click()
    const [, ...lines] = readFileSync(await (await download).path(), "utf8")
      .trim()
      .split("\n")
    expect(lines).toEqual([expect.stringMatching(/remove_person.*'=1\+1/)])
  })

  outside.close()
})
