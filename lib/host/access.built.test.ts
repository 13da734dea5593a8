import { once } from "node:events"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { simpleParser } from "mailparser"
import { expect, test } from "vitest"
import { makeClient } from "../api/client.ts"
import { mailTo } from "../notify/test-support/office.ts"
import { smtpReceiver } from "../notify/test-support/receivers.ts"
import { scratchFile } from "../store/database/test-support/databases.ts"
import { launch, serve, signalbox, token, upstream } from "./test-support/servers.ts"
import { tlsProxy } from "./test-support/tlsProxy.ts"

const start = [...signalbox, "start", join(import.meta.dirname, "test-support/questions.ts")]
const ann = { email: "ann@example.com", password: "correct horse battery" }
const tokenOf = (link) => new URL(link).searchParams.get("token")

test("behind a TLS proxy with another host name, sign-in, a mail's link and live updates work", async () => {
  const { server: placeholder, port } = await upstream()
  const [proxy, smtp] = [await tlsProxy(port), await smtpReceiver()]
  const { origin, send } = proxy
  await once(placeholder.close(), "close")
  await serve(start, { env: { ...mailTo(smtp.url), SIGNALBOX_PORT: String(port), SIGNALBOX_PUBLIC_URL: origin } })
  const admin = makeClient({ baseUrl: origin, token, fetch: send })

  const { link } = await admin.invite({ email: ann.email, role: "approver" })
  expect(link).toContain(`${origin}/invite?`)
  await makeClient({ baseUrl: origin, fetch: send }).acceptInvitation(tokenOf(link), ann.password)
  const signedIn = await send(`${origin}/api/auth/sign-in`, {
    method: "POST",
    body: JSON.stringify(ann),
    headers: { origin }
  })
  const cookies = signedIn.headers.getSetCookie()
  expect(cookies).toEqual([1, 2].map(() => expect.stringMatching(/^__Secure-.*; Secure/)))
  const headers = { origin, cookie: cookies[0].split(";")[0] }

  const events = await send(`${origin}/api/v1/events`, { headers: { ...headers, "accept-encoding": "gzip" } })
  const frames = events.body.pipeThrough(new TextDecoderStream()).getReader()
  expect((await frames.read()).value).toMatch(/^:/)
  await admin.startRun({ flow: "Ask", payload: { assignee: ann.email } })
  expect((await frames.read()).value).toMatch(/^data: /)
  await frames.cancel()

  const [mail] = await smtp.atLeast(1)
  const [page] = /https:\S+/.exec((await simpleParser(mail.raw)).text)
  const [task] = (await admin.listTasks()).items
  expect([mail.to, page]).toEqual([[ann.email], `${origin}/inbox/${task.id}`])
  const detour = new URL((await send(page)).headers.get("location"), page)
  expect(detour.href).toBe(`${origin}/sign-in?next=%2Finbox%2F${task.id}`)
  expect((await send(page, { headers })).status).toBe(200)
  expect((await admin.getTask(task.id)).closed).toBeUndefined()
  await send(`${origin}/api/v1/tasks/${task.id}/answer`, { method: "POST", body: '{"value":true}', headers })
  expect((await admin.getTask(task.id)).closed).toMatchObject({ by: ann.email })
})

test("admin-link lets an admin back in, whether or not the server is running", async () => {
  const file = scratchFile()
  const env = { SIGNALBOX_DATABASE_URL: `file:${file}` }
  const adminLink = (...args) => launch([...signalbox, "admin-link", ...args], { env }).ended
  expect(await adminLink()).toMatchObject({ code: 1, stderr: expect.stringContaining("there is no such file") })
  expect(existsSync(file)).toBe(false)

  const first = await serve(start, { env })
  expect((await fetch((await adminLink()).stdout.trim(), { redirect: "manual" })).headers.get("location")).toBe("/")
  await first.api.acceptInvitation(
    tokenOf((await first.api.invite({ email: ann.email, role: "admin" })).link),
    ann.password
  )
  expect(await adminLink("bob@example.com")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(ann.email)
  })
  const { stdout } = await adminLink()
  expect(stdout).toContain(`${first.origin}/invite?`)
  await first.api.acceptInvitation(tokenOf(stdout), "a second password")
  await first.api.signIn({ ...ann, password: "a second password" })
  first.child.kill()
  await first.ended

  const whileStopped = await adminLink("Ann@example.com")
  const { api } = await serve(start, { env })
  await api.acceptInvitation(tokenOf(whileStopped.stdout), "a third password")
  await api.signIn({ ...ann, password: "a third password" })
  expect((await api.listAudit({ action: "admin_link", actor: "server shell" })).items).toHaveLength(2)
})
