import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { readOidcSettings } from "../auth/oidcSettings.ts"
import { oidcPath } from "./definition/index.ts"
import { accept, join, password } from "./test-support/people.ts"
import { client, startProvider } from "./test-support/provider.ts"
import { cookieOf, origin, serve } from "./test-support/serve.ts"

const email = "ann@example.com"
const variables = (issuer) => ({
  SIGNALBOX_OIDC_ISSUER: issuer,
  SIGNALBOX_OIDC_CLIENT_ID: client.id,
  SIGNALBOX_OIDC_CLIENT_SECRET: client.secret,
  SIGNALBOX_OIDC_NAME: "Acme"
})

const open = async () => {
  const provider = await startProvider()
  const box = await serve({ oidc: Effect.runSync(readOidcSettings(variables(provider.issuer))) })
  const { link } = await box.api.invite({ email, role: "approver" })
  const signIn = async (person, { next = "/", sameBrowser = true } = {}) => {
    const begun = await box.send(oidcPath(next))
    const back = provider.authorise(begun.headers.get("location"), person)
    const { headers } = await box.send(back, { headers: sameBrowser ? cookieOf(begun) : {} })
    const cookie = headers
      .getSetCookie()
      .map((line) => line.split(";")[0])
      .join("; ")
    return { location: headers.get("location"), ...box.client({ cookie }) }
  }
  return { provider, box, link, signIn }
}

test("an invited person signs in through the provider, with the role that they were given", async () => {
  const { provider, box, link, signIn } = await open()
  expect(await box.client({}).signInOptions()).toEqual({ oidc: "Acme" })
  const ann = await signIn({ email: "Ann@Example.com", name: "boss@example.com", role: "admin" }, { next: "/inbox/7" })
  expect(ann.location).toBe(`${origin}/inbox/7`)
  expect(await ann.me()).toMatchObject({ name: email, role: "approver", needsPassword: false, hasPassword: false })
  await expect(ann.setPassword({ email: "boss@example.com", password })).rejects.toMatchObject({ status: 409 })
  expect((await accept(box, link)).status).toBe(404)
  expect(await box.database.account.findMany()).toMatchObject([
    { accountId: `${provider.issuer} Ann@Example.com`, accessToken: null, idToken: null }
  ])
  expect((await signIn({ email: "Ann@Example.com" }, { next: "//other.example" })).location).toBe(`${origin}/`)

  await box.api.removePerson((await box.api.listPeople()).items[0].id)
  await expect(ann.me()).rejects.toMatchObject({ status: 401 })
  expect((await signIn({ email: "Ann@Example.com" })).location).toBe("/sign-in?error=not_invited")
})

test("nobody gets in uninvited, unverified, with another's ID token, or from another browser", async () => {
  const { box, signIn } = await open()
  expect((await signIn({ email: "eve@example.com" })).location).toBe("/sign-in?error=not_invited")
  for (const claims of [{ email_verified: false }, { aud: "another app" }, { nonce: "stale" }, { exp: 1 }]) {
    expect((await signIn({ email, ...claims })).location).toBe("/sign-in?error=oidc_failed")
  }
  expect((await signIn({ email }, { sameBrowser: false })).location).toBe("/sign-in?error=oidc_failed")
  expect([await box.database.user.count(), await box.database.session.count()]).toEqual([1, 0])
})

test("a sign-in that is only begun stores nothing", async () => {
  const { provider, box } = await open()
  const before = await box.database.verification.count()
  expect((await box.send(oidcPath())).headers.get("location")).toContain(provider.issuer)
  expect(await box.database.verification.count()).toBe(before)
})

test("passwords work while the provider is down, and it is tried again when it is back", async () => {
  const { provider, box, signIn } = await open()
  provider.isUp = false
  expect((await box.send(oidcPath())).headers.get("location")).toBe("/sign-in?error=oidc_failed")
  expect((await (await join(box, "bob", "viewer")).me()).role).toBe("viewer")
  provider.isUp = true
  expect((await (await signIn({ email })).me()).email).toBe(email)
})

test("OIDC is off until it is configured, and settings that cannot work are refused by name", async () => {
  expect(await (await serve()).client({}).signInOptions()).toEqual({})
  const problem = (env) => Effect.runSync(Effect.flip(readOidcSettings(env)))
  expect(problem(variables(""))).toBe("Signing in with OIDC also needs SIGNALBOX_OIDC_ISSUER.")
  expect(problem(variables("http://accounts.example.com"))).toMatch(/^SIGNALBOX_OIDC_ISSUER must be an https URL/)
})
