import * as Effect from "effect/Effect"
import { statSync, writeFileSync } from "node:fs"
import { expect, onTestFinished, test, vi } from "vitest"
import { password, tokenOf } from "../api/test-support/people.ts"
import { refusal } from "../api/test-support/serve.ts"
import { ownKey } from "../host/console/key.ts"
import { consoleHeader, keyHeader } from "../host/console/link.ts"
import { scratch } from "../store/database/test-support/databases.ts"
import { makeApp, viaConsole } from "./test-support/app.ts"

const grace = { identity: "grace@example.com", role: "approver" }
const credentials = { email: "root@example.com", password }

const post = (body) => ({ method: "POST", body: JSON.stringify(body) })

test("Signalbox's own accounts are out of reach of everyone but the console, however a path is spelt", async () => {
  const { signalbox, send, admin } = makeApp({ identify: ({ headers }) => headers.has("cookie") && grace })
  await signalbox.register()
  const token = tokenOf((await admin.invite({ email: credentials.email, role: "admin" })).link)
  const ways = [
    { way: `invitation?token=${token}`, atConsole: 200 },
    { way: "invitation", init: post({ token, password }), atConsole: 204 },
    { way: "sign-in", init: post(credentials), atConsole: 204 },
    { way: "link?token=a", atConsole: 303 },
    { way: "options", atConsole: 200 },
    { way: "oidc", atConsole: 303 },
    { way: "callback/oidc", atConsole: 303 }
  ]
  const host = { [consoleHeader]: viaConsole[consoleHeader] }
  for (const { way, init, atConsole } of ways) {
    const status = async (headers, base = "/api/auth") => (await send(`${base}/${way}`, { ...init, headers })).status
    const statuses = [
      await status({}),
      await status({ cookie: "who=grace" }),
      await status({ cookie: "who=grace" }, "/api/%61uth"),
      await status(host),
      await status({ ...host, [keyHeader]: "a guess" }),
      await status(viaConsole)
    ]
    expect([way, ...statuses]).toEqual([way, 404, 404, 404, 403, 403, atConsole])
  }
  await expect(signalbox.as(grace).signIn(credentials)).rejects.toMatchObject({ status: 404 })
})

test("with no key set, the app knows only a console that was started in its directory", async () => {
  const [before, directory] = [process.cwd(), scratch()]
  const { signalbox, send } = makeApp()
  vi.stubEnv("SIGNALBOX_CONSOLE_KEY", "")
  await signalbox.register()
  onTestFinished(() => process.chdir(before))
  const startConsole = () => Effect.runPromise(ownKey(process.env))
  const knock = (key) => send("/api/auth/options", { headers: { ...viaConsole, [keyHeader]: key } })

  process.chdir(scratch())
  const elsewhere = await startConsole()
  process.chdir(directory)
  expect(await refusal(knock(""))).toMatchObject({ status: 403, code: "unknown_console" })

  const key = await startConsole()
  expect([(await knock(key)).status, (await knock(elsewhere)).status]).toEqual([200, 403])
  expect(await startConsole()).toBe(key)
  expect(statSync(".signalbox/console-key").mode & 0o777).toBe(0o600)

  writeFileSync(".signalbox/console-key", "")
  expect((await knock("")).status).toBe(403)
})

test("a key that could be guessed starts neither the app nor the console", async () => {
  const { signalbox } = makeApp()
  vi.stubEnv("SIGNALBOX_CONSOLE_KEY", "secret")
  await expect(signalbox.register()).rejects.toThrow("at least 32 characters")
  await expect(Effect.runPromise(ownKey(process.env))).rejects.toThrow("at least 32 characters")
})
