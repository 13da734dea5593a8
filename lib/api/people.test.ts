import { expect, test } from "vitest"
import { accept, join, listen, password, signIn, tokenFor, tokenOf } from "./test-support/people.ts"
import { cookieOf, refusal, serve } from "./test-support/serve.ts"

const gone = { status: 401 }
const ann = { email: "ann@example.com", role: "approver" } as const

test("an invitation is stored hashed, changes nothing when opened, and works once", async () => {
  const box = await serve()
  const { link, person } = await box.api.invite({ ...ann, email: " Ann@Example.com " })
  expect(person).toMatchObject({ ...ann, state: "invited" })
  const stored = await box.database.invitation.findMany()
  expect(JSON.stringify([stored, await box.api.listAudit(), await box.api.listPeople()])).not.toContain(tokenOf(link))

  expect(await box.guardPage(link)).toBeUndefined()
  expect(await box.client({}).getInvitation(tokenOf(link))).toMatchObject(ann)
  expect((await accept(box, link, "short")).status).toBe(422)
  expect((await signIn(box, ann.email)).status).toBe(401)
  expect(await box.database.invitation.findMany()).toEqual(stored)

  const replies = await Promise.all([accept(box, link), accept(box, link)])
  expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([204, 404])
  expect(await box.client(cookieOf(replies.find(({ ok }) => ok))).me()).toMatchObject({ ...ann, hasPassword: true })
  expect((await box.api.listPeople()).items).toMatchObject([{ state: "active" }])
})

test("a link that has expired or been renewed is refused, and a new one resets the password", async () => {
  const box = await serve()
  const old = await join(box, "ann", "approver")
  const expired = await box.api.renewLink(old.id)
  await box.database.invitation.updateMany({ data: { expiresAt: Date.now() - 1 } })
  expect(await refusal(accept(box, expired.link))).toMatchObject({ status: 404, code: "link_invalid" })
  const [replaced, latest] = [await box.api.renewLink(old.id), await box.api.renewLink(old.id)]
  expect((await accept(box, replaced.link)).status).toBe(404)
  expect((await old.me()).email).toBe(ann.email)

  await accept(box, latest.link, "another password")
  await expect(old.me()).rejects.toMatchObject(gone)
  expect([(await signIn(box, ann.email)).status, (await signIn(box, ann.email, "another password")).status]).toEqual([
    401, 204
  ])
})

test("a bad or taken name is refused, and leaves nothing behind", async () => {
  const box = await serve()
  await box.api.invite(ann)
  await box.api.createGroup("Finance")
  await box.api.revokeToken((await box.api.createToken({ name: "ci", role: "viewer" })).token.id)
  const before = await box.api.listAudit()
  const attempts = [
    ["email_taken", () => box.api.invite({ ...ann, email: "ANN@example.com" })],
    ["invalid_email", () => box.api.invite({ ...ann, email: "ann" })],
    ["unknown_group", () => box.api.invite({ ...ann, email: "bob@example.com", groups: ["legal"] })],
    ["name_taken", () => box.api.createGroup(" finance ")],
    ["invalid_name", () => box.api.createGroup("all@example.com")],
    ["unknown_person", () => box.api.createGroup("legal", ["bob@example.com"])],
    ["name_taken", () => box.api.createToken({ name: "ci", role: "admin" })],
    ["invalid_name", () => box.api.createToken({ name: "\u001b[2J", role: "admin" })],
    ["email_taken", async () => box.client(await box.signInByLink()).setPassword({ email: ann.email, password })]
  ] as const
  for (const [code, attempt] of attempts) await expect(attempt()).rejects.toMatchObject({ code })
  expect(await box.api.listAudit()).toEqual(before)
  expect((await box.api.listGroups()).items).toMatchObject([{ name: "Finance" }])
})

test("changing a password needs the old one, and ends the person's other sessions", async () => {
  const box = await serve()
  const here = await join(box, "ann", "viewer")
  const there = box.client(cookieOf(await signIn(box, ann.email)))
  await expect(here.changePassword("a guess", "another password")).rejects.toMatchObject({ code: "wrong_password" })
  await expect(here.setPassword({ email: "boss@example.com", password })).rejects.toMatchObject({ status: 409 })
  await here.changePassword(password, "another password")
  await expect(there.me()).rejects.toMatchObject(gone)
  expect((await here.me()).email).toBe(ann.email)
  expect([(await signIn(box, ann.email)).status, (await signIn(box, ann.email, "another password")).status]).toEqual([
    401, 204
  ])
})

test("a guesser cannot keep a person out of a browser that they have signed in with", async () => {
  const box = await serve()
  const knownAs = async (name) => {
    const reply = await accept(box, (await box.api.invite({ ...ann, email: `${name}@example.com` })).link)
    return { cookie: reply.headers.getSetCookie().at(-1).split(";")[0] }
  }
  const [hers, his] = [await knownAs("ann"), await knownAs("bob")]
  await Promise.all(Array.from({ length: 10 }, () => signIn(box, ann.email, "x".repeat(200))))
  expect((await signIn(box, ann.email, password, his)).status).toBe(429)
  expect((await signIn(box, ann.email, password, hers)).status).toBe(204)
})

test("the last admin who can sign in cannot be removed or demoted, even by two at once", async () => {
  const box = await serve()
  const one = await join(box, "one", "admin")
  await box.api.invite({ ...ann, role: "admin" })
  await expect(one.removePerson(one.id)).rejects.toMatchObject({ status: 409, code: "last_admin" })
  await expect(box.api.setRole(one.id, "operator")).rejects.toMatchObject({ status: 409, code: "last_admin" })
  const two = await join(box, "two", "admin")
  const replies = await Promise.allSettled([one.removePerson(two.id), two.setRole(one.id, "viewer")])
  expect(replies.filter(({ status }) => status === "fulfilled")).toHaveLength(1)
})

test("a token is stored hashed, has its role, and stops at once when revoked", async () => {
  const box = await serve()
  const token = await tokenFor(box, box.api, { name: "dashboard", role: "viewer" })
  const kept = [await box.database.apiToken.findMany(), await box.api.listTokens(), await box.api.listAudit()]
  expect(JSON.stringify(kept)).not.toContain(token.secret)
  expect(await token.me()).toMatchObject({ name: "token:dashboard", role: "viewer", via: "token" })
  const next = await listen(box, token.headers)
  await box.api.revokeToken(token.id)
  expect(await next()).toBeUndefined()
  await expect(token.me()).rejects.toMatchObject(gone)
})

test("a demotion and then a removal end a person's streams, sessions, tokens and links", async () => {
  const box = await serve()
  await join(box, "root", "admin")
  const bob = await join(box, "bob", "admin")
  const strong = await tokenFor(box, bob, { name: "strong", role: "operator" })
  const weak = await tokenFor(box, bob, { name: "weak", role: "viewer" })
  const { link } = await bob.invite({ ...ann, role: "admin" })

  const asAdmin = await listen(box, bob.headers)
  await box.api.setRole(bob.id, "viewer")
  expect(await asAdmin()).toBeUndefined()
  await expect(bob.listPeople()).rejects.toMatchObject({ status: 403 })
  await expect(strong.me()).rejects.toMatchObject(gone)
  expect((await accept(box, link)).status).toBe(404)

  const streams = [await listen(box, bob.headers), await listen(box, weak.headers)]
  await box.api.removePerson(bob.id)
  for (const next of streams) expect(await next()).toBeUndefined()
  for (const caller of [bob, weak]) await expect(caller.me()).rejects.toMatchObject(gone)
  expect((await signIn(box, bob.email)).status).toBe(401)
})
