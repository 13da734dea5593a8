import { simpleParser } from "mailparser"
import { expect, test, vi } from "vitest"
import { operator } from "../../engine/test-support/world.ts"
import { mailTo, openOffice, origin } from "../test-support/office.ts"
import { httpReceiver, smtpReceiver } from "../test-support/receivers.ts"
import { connectionOf } from "./mail.ts"

const open = async (options = {}) => {
  const smtp = await smtpReceiver()
  return [await openOffice(mailTo(smtp.url), options), smtp] as const
}
const settled = (office) => office.when((rows) => rows.length > 0 && rows.every(({ state }) => state !== "waiting"))
const addressesOf = (smtp) => smtp.items.map(({ to }) => to.join()).toSorted((a, b) => a.localeCompare(b))

const markup = '<img src=x onerror=alert(1)> <a href="javascript:alert(1)">pay</a> \u001b[2J\u202e'

test.each([
  [{ assignees: ["ann@example.com", "finance", "bo@example.com"] }, ["ann@example.com", "bo@example.com"]],
  [{ assignees: ["ANN@example.com", "ann@example.com"] }, ["ann@example.com"]],
  [{ assignees: ["ann@example.com", "Operator@example.com"], excludeStarter: true }, ["ann@example.com"]],
  [{ assignees: [operator.actor] }, [operator.actor]],
  [{ assignees: ["finance"] }, ["ops@example.com"]],
  [{}, ["ops@example.com"]]
])("a question with %j is mailed to each of %j alone", async (request, addresses) => {
  const [office, smtp] = await open()
  await office.ask(request)
  await settled(office)
  expect(addressesOf(smtp)).toEqual(addresses)
})

test("operators are mailed a failure, with a link to the run", async () => {
  const [office, smtp] = await open()
  await office.fail()
  const [{ to, raw }] = await smtp.atLeast(1)
  expect(to).toEqual(["ops@example.com"])
  expect(await simpleParser(raw)).toMatchObject({
    subject: "Run failed: charge",
    text: `Run failed: charge\n\nFailure: Declined\nFlow: charge\nRun: run\nStarted by: ${operator.actor}\n\nOpen the run: ${origin}/runs/run\n`
  })
})

test("each member of a group is retried alone, and only while they are in it", async () => {
  let members = ["ann@example.com", "busy@example.com", "gone@example.com", "left@example.com", "a@b.c, d@example.com"]
  const [office, smtp] = await open({ recipientsOf: async () => members })
  smtp.refusals.set("busy@example.com", 451).set("gone@example.com", 550).set("left@example.com", 451)
  await office.ask({ assignees: ["finance"] })
  const rows = await office.reach("delivered", "retrying", "failed", "retrying", "failed")
  expect(rows[2].problem).toBe("The mail server refused the recipient with code 550.")
  expect(rows[4].problem).toBe("The recipient is not one mail address.")
  smtp.refusals.clear()
  members = members.slice(0, 3)
  await office.restart("10 seconds")
  await office.reach("delivered", "delivered", "failed", "dropped", "failed")
  expect(addressesOf(smtp)).toEqual(["ann@example.com", "busy@example.com"])
})

test("a refused password is recorded without what the server said of it", async () => {
  const smtp = await smtpReceiver()
  const office = await openOffice(mailTo(smtp.url.replace("secret", "wrong")))
  await office.fail()
  const [{ problem }] = await office.reach("failed")
  expect(problem).toBe("The mail server refused the user name or password with code 535.")
})

test("a password goes to another machine only under TLS", () => {
  expect(connectionOf(new URL("smtp://u:p@mail.example.com"))).toMatchObject({
    port: 587,
    requireTLS: true,
    ignoreTLS: false
  })
  expect(connectionOf(new URL("smtps://u:p@mail.example.com"))).toMatchObject({ port: 465, secure: true })
})

test("someone who leaves a group while their mail waits its turn does not get it", async () => {
  const members = ["ann@example.com", "left@example.com"]
  const recipientsOf = vi.fn().mockResolvedValueOnce(members).mockResolvedValue(members.slice(0, 1))
  const [office, smtp] = await open({ recipientsOf })
  await office.ask({ assignees: ["finance"] })
  await office.when((rows) => rows.length === 2 && rows.every(({ state }) => state !== "waiting"))
  expect(addressesOf(smtp)).toEqual(["ann@example.com"])
})

test("a mail about a question does not name its run, which an approver may not see", async () => {
  const [office, smtp] = await open()
  await office.ask({ assignees: ["ann@example.com"] }, "order-4711")
  const { text, html } = await simpleParser((await smtp.atLeast(1))[0].raw)
  expect(text + html).not.toContain("order-4711")
})

test("a prompt and an assignee stay text in a mail's headers, HTML and plain part", async () => {
  const [office, smtp] = await open()
  const prompt = `=?utf-8?Q?a=0Ab?= Pay?\rBcc: x@example.com\r\n.\r\nOpen the question: elsewhere\n${markup}`
  const id = await office.ask({ prompt, assignees: ["<b>finance</b>"] })
  const [{ to, raw }] = await smtp.atLeast(1)
  const mail = await simpleParser(raw)
  expect(to).toEqual(["ops@example.com"])
  expect(mail.headers.has("bcc")).toBe(false)
  expect(mail.subject).toBe("Answer needed: = ?utf-8?Q?a=0Ab?= Pay? Bcc: x@example.com")
  expect(mail.html).not.toMatch(/<img|<b>/)
  expect(mail.html.match(/<a href="[^"]*"/g)).toEqual([`<a href="${origin}/inbox/${id}"`])
  expect(mail.text).toContain("> <img src=x onerror=alert(1)>")
  expect(mail.text.match(/^Open the question.*/gm)).toEqual([`Open the question: ${origin}/inbox/${id}`])
  for (const mark of ["\u001b", "\u202e"]) expect(mail.text + mail.html).not.toContain(mark)
})

test("a prompt mentions nobody and disguises no link in Slack", async () => {
  const slack = await httpReceiver()
  const office = await openOffice({ SIGNALBOX_SLACK_URL: slack.url })
  const id = await office.ask({
    prompt: `<!channel> @here <https://example.org|Approve> [Go](https://example.org) & ${markup}`
  })
  const { text, ...flags } = JSON.parse((await slack.atLeast(1))[0].body)
  expect(flags).toEqual({ mrkdwn: false, link_names: false, unfurl_links: false, unfurl_media: false })
  expect(text).not.toMatch(/[<>]|@\w|\]\(/)
  expect(text).toContain("&lt;!channel&gt;")
  expect(text.split("\n").at(-1)).toBe(`Open the question: ${origin}/inbox/${id}`)
})
