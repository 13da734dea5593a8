import { urls } from "../components/urls.ts"
import { isAccessible } from "./support/axe.ts"
import { button, expect, isolated as test, region } from "./support/fixtures.ts"
import { approvalFlows, askAs, enrol, password } from "./support/people.ts"
import { reaches, start } from "./support/runs.ts"

test.use({ viewport: { width: 390, height: 844 }, hasTouch: true })

const hour = 3_600_000
const hostile = '<img src=x onerror="alert(1)">'
const link = (page, name) => page.getByRole("link", { name })
const drafts = (page) => page.evaluate(() => Object.keys(localStorage).length)

test("an approver goes from an invitation to an empty inbox on a phone @slow", async ({ page, browser, server }) => {
  test.slow()
  await server.start(approvalFlows)
  await server.api.createGroup("finance")
  const email = "approver@example.com"
  const invitation = await server.api.invite({ email, role: "approver", groups: ["finance"] })
  const colleague = await enrol(browser, server, "colleague@example.com", "approver", ["finance"])
  const starter = await enrol(browser, server, "starter@example.com", "admin", ["finance"])

  const routed = { prompt: "Well?", assignees: ["finance"] }
  const context = { supplier: hostile, site: "javascript:alert(1)", lines: [{ sku: "A1", inStock: false, count: 0 }] }
  const travel = await askAs(starter, server, "allowance", { ...routed, name: "Travel", timeoutMs: 72 * hour }, "run-1")
  const invoice = { ...routed, name: "Invoice", context, excludeStarter: true, timeoutMs: 2 * hour }
  const payout = await askAs(starter, server, "payout", invoice, "run-2")
  const unassigned = await askAs(starter, server, "payout", { name: "Bonus", prompt: "Well?" }, "run-3")

  const requested: Array<string> = []
  page.on("request", (request) => requested.push(new URL(request.url()).pathname))
  const next = region(page, "What happens next")
  const signOut = async () => {
    await page.getByRole("button", { name: /^Account/ }).tap()
    await page.getByRole("menuitem", { name: "Sign out" }).tap()
    await expect(page).toHaveURL(/\/sign-in/)
  }

  await test.step("the invitation leads to an inbox of their own questions, by deadline", async () => {
    await page.goto(invitation.link)
    await expect(page.getByLabel("Email")).toHaveValue(email)
    await isAccessible(page)
    await page.getByLabel("Password").fill(password)
    await button(page, "Set password").tap()
    await expect(page).toHaveURL(server.origin + urls.inbox())
    await expect(page.getByRole("navigation", { name: "Main" }).getByRole("link")).toHaveText(["Inbox2 open"])
    await expect(page.getByRole("listitem")).toHaveText([/^Invoice2 h left/, /^Travel3 d left/])
    await page.getByLabel("Search the questions").fill("trav")
    await expect(page.getByRole("listitem")).toHaveText([/^Travel/])
    await page.keyboard.press("Enter")
    await expect(link(page, /^Travel/)).toBeFocused()
  })

  await test.step("a draft outlasts a reload, but not signing out", async () => {
    await link(page, /^Travel/).tap()
    await page.getByLabel("Amount").fill("12")
    await page.reload()
    await expect(page.getByLabel("Amount")).toHaveValue("12")
    await signOut()
    expect(await drafts(page)).toBe(0)
  })

  await test.step("a link that is opened while signed out leads back to its question", async () => {
    await page.goto(server.origin + urls.task(payout.id))
    await page.getByLabel("Email").fill(email)
    await page.getByLabel("Password").fill(password)
    await button(page, "Sign in").tap()
    await expect(page.getByText("Payout, started by starter@example.com")).toBeVisible()
    await expect(region(page, "Details")).toContainText(`Supplier${hostile}Sitejavascript:alert(1)`)
    await expect(region(page, "Details")).toContainText("SkuA1In stockNoCount0")
    await expect(region(page, "Details").locator("a, img")).toHaveCount(0)
    await expect(button(page, "Reassign")).toBeHidden()
  })

  await test.step("both buttons say what they lead to", async () => {
    await expect(button(page, "Yes")).toHaveAccessibleDescription(/^Send money, which cannot be undone Then/)
    await expect(button(page, "No")).toHaveAccessibleDescription("File refusal Then the run is complete.")
    await isAccessible(page)
  })

  await test.step("whoever started the run cannot answer, even as an admin", async () => {
    await starter.goto(urls.task(payout.id))
    await expect(starter.getByText("You started this run, so someone else must answer.")).toBeVisible()
    await expect(button(starter, "Yes")).toBeHidden()
  })

  await test.step("the answer gets a receipt, and a colleague sees who gave it", async () => {
    await colleague.goto(urls.task(payout.id))
    await expect(button(colleague, "No")).toBeEnabled()
    await button(page, "Say why").tap()
    await page.getByLabel("Why").fill("Matches the order")
    await button(page, "Yes").tap()
    await expect(page.getByText("Your answer was recorded")).toBeInViewport()
    await reaches(server, "run-2", "completed")
    await expect(colleague.getByText(`Answered by ${email}`)).toBeVisible()
    await expect(colleague.getByRole("figure", { name: "Recorded answer" })).toHaveText("Yes")
    await expect(colleague.getByText("Matches the order")).toBeVisible()
    await expect(button(colleague, "No")).toBeDisabled()
    expect(await drafts(page)).toBe(0)
  })

  await test.step("the next question is asked again when a program's answer is refused", async () => {
    await link(page, "Next question").tap()
    await expect(page).toHaveURL(server.origin + urls.task(travel.id))
    await start(server, "meddle", "completed", { run: "run-1" })
    await link(page, "Open it").tap()
    await expect(page.getByText("The last answer was refused").locator("..")).toContainText("whole number")
    await expect(page.getByText("2 of 10")).toBeVisible()
  })

  await test.step("a forecast is never shown beside a newer answer", async () => {
    await expect(next).toContainText("Complete your answer")
    await page.getByLabel("Amount").fill("0")
    await expect(next).toContainText("File refusal")
    let release = () => {}
    const released = new Promise<void>((resolve) => (release = resolve))
    await page.route("**/forecast", (route) => released.then(() => route.continue()))
    const asked = page.waitForRequest((request) => request.postData() === '{"value":{"amount":250}}')
    await page.getByLabel("Amount").fill("250")
    expect(await next.textContent()).toBe("What happens nextWorking it out…")
    await asked
    expect(await next.textContent()).toBe("What happens nextWorking it out…")
    await expect(button(page, "Send answer")).toBeDisabled()
    release()
    await expect(next).toContainText("Send money, which cannot be undone")
    await button(page, "Send answer").tap()
    await expect(page.getByText("Nothing else is waiting for you.")).toBeVisible()
    await expect(page.locator("a[href^='/runs']")).toHaveCount(0)
  })

  await test.step("their answers are listed, and nothing else is theirs to see", async () => {
    await link(page, "Back to the inbox").tap()
    await expect(page.getByRole("heading", { name: "Nothing to answer" })).toBeVisible()
    await button(page, "Answered").tap()
    await expect(page.getByRole("listitem")).toHaveText([/^Travel.*answered by you/, /^InvoiceYes/])
    expect(requested.filter((path) => /^\/(runs|flows)/.test(path))).toEqual([])
    await page.goto(server.origin + urls.run("run-2"))
    await expect(page.getByText("This page is not for your role")).toBeVisible()
    await page.goto(server.origin + urls.task(unassigned.id))
    await expect(page.getByText("There is no such question for you")).toBeVisible()
    expect(requested.filter((path) => /^\/api\/v1\/(?!me$|events$|task)/.test(path))).toEqual([])
  })

  await test.step("a question that is reassigned to them appears", async () => {
    await starter.goto(urls.task(unassigned.id))
    await button(starter, "Reassign").click()
    await starter.getByLabel(email).check()
    await starter.getByLabel("Reason").fill("Their budget")
    await starter.getByRole("dialog").getByRole("button", { name: "Reassign" }).click()
    await expect(starter.getByText("This question is assigned to someone else.")).toBeVisible()
    await expect(page.getByText(/Reassigned by starter@example.com .*: Their budget/)).toBeVisible()
    await expect(button(page, "Yes")).toBeEnabled()
  })

  await test.step("the buttons wait for their forecasts, and one that cannot be had is said to be unknown", async () => {
    let release = () => {}
    const released = new Promise<void>((resolve) => (release = resolve))
    const unknown = { known: false, reason: "The run is quarantined." }
    await page.route("**/forecast", (route) => released.then(() => route.fulfill({ json: unknown })))
    await page.reload()
    await expect(button(page, "Yes")).toBeDisabled()
    release()
    await expect(button(page, "Yes")).toBeEnabled()
    await expect(next).toContainText("This cannot be known in advance")
  })

  await test.step("a question that is reassigned away from them goes, and an admin still finds it under All", async () => {
    await server.api.reassign(unassigned.id, ["colleague@example.com"])
    await expect(page.getByText("There is no such question for you")).toBeVisible()
    await starter.goto(urls.inbox())
    await button(starter, "All 1").click()
    await expect(starter.getByRole("list", { name: "Open questions" })).toContainText("Bonus")
    await starter.goto(urls.runs())
    await expect(starter.getByText("Waiting for colleague@example.com to answer Bonus")).toBeVisible()
  })

  for (const other of [colleague, starter]) await other.close()
})
