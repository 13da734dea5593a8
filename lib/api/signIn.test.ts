import { expect, test } from "vitest"
import { onPostgres } from "../store/database/test-support/postgres.ts"
import { cookieOf, refusal, serve } from "./test-support/serve.ts"

const ada = { email: "ada@example.com", password: "correct horse battery" }
const signIn = (box, credentials) => box.post("/api/auth/sign-in", JSON.stringify(credentials), {})

const expectRefused = async (reply) => {
  const { headers } = await reply
  expect([headers.get("location"), headers.get("set-cookie")]).toEqual(["/sign-in?error=link_invalid", null])
}

const withPassword = async () => {
  const box = await serve()
  await box.client(await box.signInByLink()).setPassword(ada)
  return box
}

test("the link signs its holder in as an admin who has yet to set a password", async () => {
  const box = await serve()
  const reply = await box.send(await box.link())
  expect([reply.status, reply.headers.get("location")]).toEqual([303, "/"])
  expect(reply.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/)
  const me = await box.client(cookieOf(reply)).me()
  expect(me).toEqual({
    name: "admin",
    role: "admin",
    groups: [],
    via: "session",
    needsPassword: true,
    hasPassword: false
  })
})

test("a link works once, even when opened twice at the same time, and is not stored", async () => {
  const box = await serve()
  const link = await box.link()
  const stored = await box.database.verification.findMany()
  expect(stored).toHaveLength(1)
  expect(JSON.stringify(stored)).not.toContain(new URL(link).searchParams.get("token"))
  const replies = await Promise.all([box.send(link), box.send(link)])
  expect(replies.filter((reply) => reply.headers.has("set-cookie"))).toHaveLength(1)
  await expectRefused(box.send(link))
})

test("a wrong or expired link signs nobody in", async () => {
  const box = await serve()
  const link = await box.link()
  await expectRefused(box.send(link.concat("x")))
  await expectRefused(box.send("/api/auth/link"))
  await box.database.verification.updateMany({ data: { expiresAt: new Date(Date.now() - 1000) } })
  await expectRefused(box.send(link))
})

test("a restart voids the link, unless other processes may share the database, and keeps the sessions", async () => {
  const before = await serve()
  const session = await before.signInByLink()
  const link = await before.link()
  const box = await before.restart()
  expect((await box.send(link)).headers.has("set-cookie")).toBe(onPostgres)
  expect((await box.client(session).me()).role).toBe("admin")
})

test("setting a password voids the link and other sessions, and no start gives another link", async () => {
  const box = await serve()
  const other = box.client(await box.signInByLink())
  const mine = box.client(await box.signInByLink())
  const link = await box.link()
  await mine.setPassword({ ...ada, email: " Ada@Example.com " })

  expect(await mine.me()).toMatchObject({ name: ada.email, email: ada.email, needsPassword: false })
  await expect(other.me()).rejects.toMatchObject({ status: 401 })
  await expectRefused(box.send(link))
  await expect(mine.setPassword(ada)).rejects.toMatchObject({ status: 409, code: "password_already_set" })
  expect(await (await box.restart()).link()).toBeUndefined()
})

test("a password or email that could not be signed in with is refused", async () => {
  const box = await serve()
  const mine = box.client(await box.signInByLink())
  await expect(mine.setPassword({ ...ada, email: "ada@localhost" })).rejects.toMatchObject({ code: "invalid_email" })
  for (const password of ["short", "x".repeat(129)]) {
    await expect(mine.setPassword({ ...ada, password })).rejects.toMatchObject({
      status: 422,
      code: "invalid_password"
    })
  }
  await expect(box.api.setPassword(ada)).rejects.toMatchObject({ status: 409, code: "not_a_person" })
  expect((await mine.me()).needsPassword).toBe(true)
})

test("a person signs in with their password, acts under their email, and signs out", async () => {
  const box = await withPassword()
  const mine = box.client(cookieOf(await signIn(box, { ...ada, email: "ADA@example.com" })))
  const { id } = await mine.startRun({ flow: "Wait", payload: {} })
  expect((await mine.getRun(id)).startedBy).toBe(ada.email)
  await mine.signOut()
  await expect(mine.me()).rejects.toMatchObject({ status: 401 })
})

test("a wrong password and an unknown email get the same refusal", async () => {
  const box = await withPassword()
  const wrong = await refusal(signIn(box, { ...ada, password: "not the password" }))
  expect(wrong).toMatchObject({ status: 401, code: "wrong_credentials" })
  expect(await refusal(signIn(box, { ...ada, email: "bob@example.com" }))).toEqual(wrong)
  expect(await refusal(signIn(box, { ...ada, password: "x".repeat(2000) }))).toEqual(wrong)
})

test("guesses at one email are limited, and a good sign-in starts the count again", async () => {
  const box = await withPassword()
  const guess = async (count) => {
    const replies = Array.from({ length: count }, () => signIn(box, { ...ada, password: "a guess" }))
    return (await Promise.all(replies)).filter((reply) => reply.status === 429).length
  }
  expect(await guess(5)).toBe(0)
  expect((await signIn(box, ada)).status).toBe(204)
  expect(await guess(13)).toBe(3)
  expect((await signIn(box, { ...ada, email: "bob@example.com" })).status).toBe(401)
})

test("an expired session is refused", async () => {
  const box = await serve()
  const mine = box.client(await box.signInByLink())
  await box.database.session.updateMany({ data: { expiresAt: new Date(Date.now() - 1000) } })
  await expect(mine.me()).rejects.toMatchObject({ status: 401 })
})

test("two Signalboxes on one machine use different cookies", async () => {
  const [one, two] = [await serve(), await serve()]
  const [first, second] = [await one.signInByLink(), await two.signInByLink()]
  expect(first.cookie.split("=")[0]).not.toBe(second.cookie.split("=")[0])
  const both = { cookie: `${first.cookie}; ${second.cookie}` }
  expect([(await one.client(both).me()).via, (await two.client(both).me()).via]).toEqual(["session", "session"])
})
