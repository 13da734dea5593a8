import { urls } from "../components/urls.ts"
import { button, expect, isLive, region, test } from "./support/fixtures.ts"
import { ask, resultOf } from "./support/runs.ts"

const schema = {
  type: "object",
  properties: {
    approve: { type: "boolean" },
    amount: { type: "number", minimum: 0 },
    comment: { type: "string" },
    note: { type: "string" }
  },
  required: ["approve", "amount", "comment"]
}

const open = async (page, server, question) => {
  const task = await ask(server, question)
  await page.goto(urls.task(task.id))
  return task
}

const recorded = (page) => page.getByRole("figure", { name: "Recorded answer" })

for (const [label, value] of [
  ["Yes", true],
  ["No", false]
] as const) {
  test(`a confirm question takes ${label}, and gives a receipt`, async ({ page, server }) => {
    const task = await open(page, server, { kind: "confirm" })
    await button(page, label).click()
    await expect(page.getByText("Your answer was recorded")).toBeVisible()
    await expect(recorded(page)).toHaveText(label)
    expect(await resultOf(server, task.runId)).toBe(value)
  })
}

test("a select question needs a choice, and a long list can be searched", async ({ page, server }) => {
  const options = Array.from({ length: 256 }, (_, n) => `Depot ${n}`)
  const task = await open(page, server, { kind: "select", options })
  await button(page, "Send answer").click()
  await expect(page.getByRole("radiogroup")).toHaveAccessibleDescription("Choose one.")
  await page.getByLabel("Search the options").fill("depot 177")
  await page.getByRole("radio").check()
  await button(page, "Send answer").click()
  expect(await resultOf(server, task.runId)).toBe("Depot 177")
})

for (const text of [" two\nlines ", ""]) {
  test(`an ask question takes ${JSON.stringify(text)} exactly`, async ({ page, server }) => {
    const task = await open(page, server, { kind: "ask" })
    await page.getByLabel("Your answer").fill(text)
    await button(page, "Send answer").click()
    expect(await resultOf(server, task.runId)).toBe(text)
  })
}

test("false, 0 and empty text are stored and shown exactly, and an untouched field is absent", async ({
  page,
  server
}) => {
  const task = await open(page, server, { kind: "json", schema })
  await page.getByRole("radio", { name: "No" }).check()
  await page.getByLabel("Amount").fill("0")
  await button(page, "Send answer").click()
  const exact = '{ "approve": false, "amount": 0, "comment": "" }'
  await expect(recorded(page).getByRole("definition")).toHaveText(["No", "0", "Empty text"])
  await expect(recorded(page).locator("pre")).toHaveText(exact)
  expect(await resultOf(server, task.runId)).toStrictEqual(JSON.parse(exact))
  await page.getByRole("link", { name: "See the run" }).click()
  await expect(region(page, "Result")).toContainText(exact)
})

test("a number is the one meant, or gets a message at its field", async ({ page, server }) => {
  const task = await open(page, server, { kind: "json", schema })
  const amount = page.getByLabel("Amount")
  await page.getByRole("radio", { name: "Yes" }).check()
  for (const [typed, message] of [
    ["9007199254740993", /exactly/],
    ["1,5", /comma/],
    ["-1", /at least 0/],
    ["1,000", /comma/]
  ] as const) {
    await amount.fill(typed)
    await button(page, "Send answer").click()
    await expect(amount).toHaveAccessibleDescription(message)
    await expect(amount).toBeFocused()
  }
  await amount.fill(" 42 ")
  await button(page, "Send answer").click()
  expect(await resultOf(server, task.runId)).toMatchObject({ amount: 42 })
})

test("the JSON tab names what is wrong, and shares its value with the form", async ({ page, server }) => {
  const task = await open(page, server, { kind: "json", schema })
  await page.getByLabel("Comment").fill("typed")
  await page.getByRole("tab", { name: "JSON" }).click()
  const json = page.getByLabel("Your answer as JSON")
  await expect(json).toHaveValue(/"comment": "typed"/)
  for (const [typed, message] of [
    ['{"amount": 9007199254740993}', /exactly/],
    ['{"approve": 1, "amount": 1, "comment": ""}', /^approve: /],
    ['{"amount": 1,}', /trailing comma/]
  ] as const) {
    await json.fill(typed)
    await expect(json).toHaveAccessibleDescription(message)
  }
  await page.getByRole("tab", { name: "Form" }).click()
  await expect(json).toHaveValue('{"amount": 1,}')

  await json.fill('\uFEFF{"approve": true, "amount": 1.5, "comment": "a\\nb", "extra": [null]}')
  await page.getByRole("tab", { name: "Form" }).click()
  await expect(page.getByLabel("Amount")).toHaveValue("1.5")
  await button(page, "Send answer").click()
  expect(await resultOf(server, task.runId)).toEqual({ approve: true, amount: 1.5, comment: "a\nb", extra: [null] })
})

test("a form handles lists, nested objects, null, alternatives, defaults and hints, and outlasts a reload", async ({
  page,
  server
}) => {
  const properties = {
    lines: {
      type: "array",
      minItems: 1,
      items: { type: "object", properties: { sku: { type: "string", minLength: 2 } }, required: ["sku"] }
    },
    manager: { type: ["string", "null"] },
    limit: { anyOf: [{ type: "integer", title: "A fixed limit" }, { const: "unlimited" }] },
    currency: { enum: ["EUR", "USD"], default: "USD" },
    due: { type: "string", format: "date" },
    address: { type: "string", format: "multiline" }
  }
  const task = await open(page, server, {
    kind: "json",
    schema: { type: "object", properties, required: Object.keys(properties) }
  })
  await page.getByLabel("Sku").fill("A1")
  await button(page, "Add an item").click()
  await page.getByRole("button", { name: /^Set to none/ }).click()
  await page.getByRole("combobox", { name: "Limit" }).selectOption("A fixed limit")
  await page.getByRole("textbox", { name: "Limit" }).fill("5")
  await page.getByLabel("Due").fill("2031-02-28")
  await page.getByLabel("Address").fill("1 Quay\nLeith")
  await page.reload()
  await button(page, "Send answer").click()
  await expect(page.getByLabel("Sku").last()).toHaveAccessibleDescription(/at least 2/)
  await page.getByLabel("Sku").last().fill("B2")
  await button(page, "Send answer").click()
  expect(await resultOf(server, task.runId)).toEqual({
    lines: [{ sku: "A1" }, { sku: "B2" }],
    manager: null,
    limit: 5,
    currency: "USD",
    due: "2031-02-28",
    address: "1 Quay\nLeith"
  })
})

test("a form checks formats, and keeps a password out of its draft and its receipt @slow", async ({ page, server }) => {
  const properties = {
    due: { type: "string", format: "date" },
    at: { type: "string", format: "date-time" },
    contact: { type: "string", format: "email" },
    passphrase: { type: "string", format: "password" }
  }
  await open(page, server, { kind: "json", schema: { type: "object", properties } })
  await page.getByLabel("Due").fill("2031-02-28")
  await page.getByLabel("Due").fill("")
  await page.getByLabel(/^At/).fill("2031-02-28T10:00")
  await page.getByLabel("Passphrase").fill("zebra-one")
  await button(page, "Send answer").click()
  await expect(page.getByLabel(/^At/)).toHaveAccessibleDescription(/with its zone/)
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("zebra")

  await page.getByLabel(/^At/).fill("2031-02-28T10:00:00+01:00")
  await button(page, "Send answer").click()
  const receipt = page.getByRole("figure", { name: "Recorded answer" })
  await expect(receipt).toContainText("2031-02-28T10:00:00+01:00")
  await expect(receipt).not.toContainText("zebra")
})

test("a double click sends one answer, and its receipt replaces the form @slow", async ({ page, server }) => {
  await open(page, server, { kind: "json", schema: { type: "string", format: "password" } })
  let sent = 0
  page.on("request", (request) => void (sent += Number(request.url().endsWith("/answer"))))
  await page.getByLabel("Your answer").fill("open sesame")
  await expect(button(page, "Send answer")).toBeEnabled()
  // Both clicks come before the page is drawn again, as they do on a busy machine.
  await button(page, "Send answer").evaluate((send: HTMLElement) => [send.click(), send.click()])
  await expect(page.getByRole("figure", { name: "Recorded answer" })).toBeVisible()
  await expect(button(page, "Send answer")).toBeHidden()
  expect(sent).toBe(1)
})

test("an answer whose reply is lost leaves no typed password on the page @slow", async ({ page, server }) => {
  await open(page, server, { kind: "json", schema: { type: "string", format: "password" } })
  await page.route("**/answer", (route) => route.fetch().then(() => route.abort()))
  await page.getByLabel("Your answer").fill("open sesame")
  await button(page, "Send answer").click()
  await expect(page.getByRole("figure", { name: "Recorded answer" })).toBeVisible()
  await expect(button(page, "Send answer")).toBeHidden()
})

test("text, focus and selection stay through three live updates, which the inbox counts", async ({ page, server }) => {
  await open(page, server, { kind: "ask" })
  const answer = page.getByLabel("Your answer")
  await answer.fill("half a thought")
  await answer.press("Shift+ArrowLeft")
  for (let update = 0; update < 3; update++) {
    await ask(server, { kind: "confirm" })
    const { total } = await server.api.listTasks({ view: "mine" })
    await expect(page.getByRole("navigation").getByRole("link", { name: /^Inbox/ })).toHaveText(`Inbox${total} open`)
  }
  await expect(answer).toBeFocused()
  await page.keyboard.type("!")
  await expect(answer).toHaveValue("half a though!")
})

test("cancelling a run closes its open form, says why, and takes it from the inbox", async ({
  page,
  context,
  server
}) => {
  const task = await open(page, server, { kind: "ask", name: "doomed" })
  await page.getByLabel("Your answer").fill("my words")
  const inbox = await context.newPage()
  await inbox.goto(`${urls.inbox()}?q=doomed`)
  await expect(inbox.getByRole("link", { name: /Doomed/ })).toBeVisible()

  await server.api.interrupt(task.runId)
  await expect(page.getByText("The run was cancelled")).toBeVisible()
  await expect(page.getByLabel("Your answer")).toHaveValue("my words")
  await expect(button(page, "Send answer")).toBeDisabled()
  await expect(inbox.getByRole("link", { name: /Doomed/ })).toBeHidden()
})

test("someone who missed the live update gets 409, and sees the answer that counted", async ({ page, server }) => {
  await page.route("**/api/v1/events", (route) => route.abort())
  const task = await open(page, server, { kind: "confirm" })
  await expect(button(page, "Yes")).toBeVisible()
  await server.api.answer(task.id, false)
  const reply = page.waitForResponse("**/answer")
  await button(page, "Yes").click()
  expect((await reply).status()).toBe(409)
  await expect(page.getByText("Your answer was not recorded")).toBeVisible()
  await expect(recorded(page)).toHaveText("No")
})

test("an answer that is sent after its run was cancelled gets 409, and the form says why", async ({ page, server }) => {
  await page.route("**/api/v1/events", (route) => route.abort())
  const task = await open(page, server, { kind: "confirm" })
  await expect(button(page, "Yes")).toBeVisible()
  await server.api.interrupt(task.runId)
  const reply = page.waitForResponse("**/answer")
  await button(page, "Yes").click()
  expect((await reply).status()).toBe(409)
  await expect(page.getByRole("alert").filter({ hasText: "This question is closed" })).toContainText("was cancelled")
})

test("a field that is typed out of sight is kept in no draft", async ({ page, server }) => {
  await open(page, server, { kind: "json", schema: { type: "string", format: "password" } })
  await page.getByLabel("Your answer").fill("open sesame")
  await expect(region(page, "What happens next")).toContainText("the run is complete")
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("sesame")
})

test("a prompt is Markdown in which HTML, images and script links do nothing", async ({ page, server }) => {
  const prompt = [
    "**Bold** and [a link](https://example.com/order)",
    '<img src=x onerror="alert(1)">',
    "[click me](javascript:alert(1)) ![pixel](/pixel.png) =1+1"
  ].join("\n\n")
  await open(page, server, { kind: "confirm", prompt })
  await isLive(page)
  const question = region(page, "Question")
  await expect(question.locator("strong")).toHaveText("Bold")
  await expect(question).toContainText('<img src=x onerror="alert(1)">')
  await expect(question).toContainText("click me [Image: pixel] =1+1")
  await expect(question.locator("a")).toHaveText(["a link"])
  await expect(question.locator("img")).toHaveCount(0)
})
