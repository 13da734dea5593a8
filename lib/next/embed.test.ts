import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { redirect } from "next/navigation.js"
import { AsyncLocalStorage } from "node:async_hooks"
import { expect, onTestFinished, test, vi } from "vitest"
import { password, tokenOf } from "../api/test-support/people.ts"
import { cookieOf, refusal } from "../api/test-support/serve.ts"
import { Action, Flow, Interpreter, WaitFor } from "../flow/index.ts"
import { mailTo } from "../notify/test-support/office.ts"
import { smtpReceiver } from "../notify/test-support/receivers.ts"
import { Node } from "../plan/index.ts"
import { embed, withSignalbox } from "./index.ts"
import { makeApp, site, viaConsole } from "./test-support/app.ts"

const ada = { identity: "Ada@Example.com", role: "operator", groups: ["Finance"] }
const grace = { identity: "grace@example.com", role: "approver" }
const clerk = { identity: "user-17", role: "approver", groups: ["finance"] }
const people = { ada, grace, clerk, usurper: { identity: "eve", role: "admin" } }

const identify = ({ headers }) => people[/who=(\w+)/.exec(headers.get("cookie") ?? headers.get("authorization"))?.[1]]

const ask = async (starter, request) => {
  const { id } = await starter.startRun({ flow: "Ask", payload: { request } })
  await expect.poll(() => starter.listTasks({ run: id })).toMatchObject({ total: 1 })
  return (await starter.listTasks({ run: id })).items[0]
}

const Read = Action.make("Read", { payload: { when: Schema.String }, success: Schema.String })
const Twice = Flow.make("Twice", {
  payload: {},
  success: Schema.String,
  error: Schema.Unknown,
  body: () =>
    Read.call({ when: "first" }).pipe(
      Node.andThen(WaitFor.action.call({ name: "go" })),
      Node.andThen(Read.call({ when: "last" }))
    )
})
const reading = (read) =>
  Layer.merge(
    Read.toLayer(() => Effect.promise(async () => read())),
    Interpreter.layer(Twice)
  )

const parked = async (client) => {
  const run = await client.flow(Twice).start({})
  for await (const { status } of run.watch()) if (status === "suspended") return run
}

test("without a way to identify people, only tokens get in", async () => {
  const { signalbox, send, admin } = makeApp()
  expect(await refusal(send("/api/health"))).toMatchObject({
    status: 503,
    message: expect.stringContaining("instrumentation.ts")
  })
  await Promise.all([signalbox.register(), signalbox.register()])

  expect((await send("/api/ready")).status).toBe(200)
  expect((await send("/api/v1/runs", { headers: { cookie: "who=ada" } })).status).toBe(401)
  expect((await send("/api/v1/runs", { headers: viaConsole })).status).toBe(401)
  await admin.startRun({ flow: "Echo", payload: { value: 1 }, id: "a/b c" })
  expect(await admin.getRun("a/b c")).toMatchObject({ startedBy: "admin token" })
})

test("the app's people are held to roles, assignees and origins, and are audited", async () => {
  const { signalbox, send, client, admin } = makeApp({ identify })
  await signalbox.register()
  const over = (who) => client({ cookie: `who=${who}` })

  expect(await over("ada").me()).toMatchObject({ name: "app:ada@example.com", via: "app", role: "operator" })
  expect(await client({ authorization: "Bearer who=grace" }).me()).toMatchObject({ name: "app:grace@example.com" })
  await expect(over("nobody").me()).rejects.toMatchObject({ status: 401 })
  await expect(over("usurper").me()).rejects.toMatchObject({ status: 500 })
  await expect(over("grace").listRuns()).rejects.toMatchObject({ status: 403 })
  expect(() => signalbox.as(people.usurper)).toThrow("role")
  expect(() => signalbox.as({ ...clerk, groups: ["ada@example.com"] })).toThrow("cannot be empty or hold an @")
  expect(() => signalbox.as({ role: "viewer" })).toThrow("identity")

  const task = await ask(signalbox.as(ada), { assignees: ["finance"], excludeStarter: true })
  expect(task).toMatchObject({ unanswerable: false, assignees: [{ name: "finance", kind: "group" }] })
  expect(task.assignees[0].problem).toBeUndefined()
  await expect(over("ada").answer(task.id, true)).rejects.toMatchObject({ code: "own_run" })
  await expect(over("grace").answer(task.id, true)).rejects.toMatchObject({ status: 404 })
  expect(await signalbox.as(clerk).countTasks()).toMatchObject({ mine: 1 })
  for (const name of ["ada@example.com", " ", "a\0b"]) {
    await expect(admin.reassign(task.id, [name])).rejects.toMatchObject({ code: "invalid_assignee" })
  }
  await admin.reassign(task.id, ["Grace@example.com"])

  const answer = (headers) =>
    send(`/api/v1/tasks/${task.id}/answer`, {
      method: "POST",
      body: '{"value":true}',
      headers: { cookie: "who=grace", ...headers }
    })
  for (const headers of [
    { origin: "https://other.example.com" },
    { origin: "null" },
    { "sec-fetch-site": "same-site" },
    { "sec-fetch-site": "cross-site" }
  ]) {
    expect(await refusal(answer(headers))).toMatchObject({ status: 403, code: "foreign_origin" })
  }
  expect((await answer({ origin: site, host: "10.0.0.5:3000", "x-forwarded-host": new URL(site).host })).status).toBe(
    200
  )
  const { items } = await admin.listAudit()
  expect(items.map(({ actor }) => actor)).toEqual(["app:grace@example.com", "admin token", "app:ada@example.com"])

  const document = await (await send("/api/openapi.json", { headers: { cookie: "who=ada" } })).json()
  expect(document.servers).toEqual([{ url: "/api/signalbox" }])
})

test("an account and a supplied caller with one address share no rights, and neither approves the other's run", async () => {
  const { signalbox, send, client, admin } = makeApp({ identify })
  await signalbox.register()
  await admin.createGroup("board")
  const { link } = await admin.invite({ email: "ada@example.com", role: "admin", groups: ["board"] })
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:3100\//)
  const body = JSON.stringify({ token: tokenOf(link), password })
  const session = cookieOf(await send("/api/auth/invitation", { method: "POST", body, headers: viaConsole }))
  const both = { cookie: `${session.cookie}; who=ada` }

  const account = client({ ...both, ...viaConsole })
  expect(await account.me()).toMatchObject({ name: "ada@example.com", role: "admin", groups: ["board"] })
  expect(await client(both).me()).toMatchObject({ name: "app:ada@example.com", role: "operator", groups: ["Finance"] })
  await expect(client(session).me()).rejects.toMatchObject({ status: 401 })
  await expect(client({ cookie: "who=ada", ...viaConsole }).me()).rejects.toMatchObject({ status: 401 })
  const fromTheApp = client({ ...both, ...viaConsole, origin: site })
  await expect(fromTheApp.me()).rejects.toMatchObject({ code: "foreign_origin" })

  for (const [starter, answerer] of [
    [signalbox.as(ada), account],
    [account, signalbox.as(ada)]
  ]) {
    const task = await ask(starter, { excludeStarter: true })
    await expect(answerer.answer(task.id, true)).rejects.toMatchObject({ code: "own_run" })
  }
})

test("a step carries nothing of the request that started or woke its run, while `identify` does", async () => {
  const storage = new AsyncLocalStorage()
  const seen = []
  const flows = reading(() => String(seen.push(storage.getStore())))
  const { signalbox, client } = makeApp({ flows, identify: () => people[storage.getStore()] })
  await signalbox.register()
  for (const caller of [signalbox.as(ada), client({})]) {
    await storage.run("ada", async () => {
      const run = await parked(caller)
      await run.signal("go", null)
      await run.result()
    })
  }
  expect(seen).toEqual([undefined, undefined, undefined, undefined])
})

test("in development each new Layer takes over in the same engine, and one that fails does not", async () => {
  vi.stubEnv("NODE_ENV", "development")
  const broken = Layer.effectDiscard(Effect.fail("no key"))
  const { signalbox, admin } = makeApp({ flows: broken })
  await signalbox.register()
  const before = await admin.listWorkers()

  embed({ flows: reading(() => "one") })
  const run = await parked(signalbox.as(ada))
  embed({ flows: reading(() => "two") })
  await admin.health()
  embed({ flows: broken })
  await run.signal("go", null)
  expect(await run.result()).toBe("two")
  expect((await admin.listWorkers()).items.map(({ id }) => id)).toEqual(before.items.map(({ id }) => id))
})

test("the process stays the app's", async () => {
  const events = ["uncaughtException", "unhandledRejection", "SIGINT", "SIGTERM"]
  const listeners = () => events.map((event) => process.listeners(event))
  const [before, fetchBefore] = [listeners(), Object.getOwnPropertyDescriptor(globalThis, "fetch")]
  const { signalbox } = makeApp()
  await signalbox.register()
  const oneMore = before.slice(2).map((known) => [expect.any(Function), ...known])
  expect(listeners()).toEqual([...before.slice(0, 2), ...oneMore])
  expect(Object.getOwnPropertyDescriptor(globalThis, "fetch")).toEqual(fetchBefore)
  await signalbox.stop()
  expect(listeners()).toEqual(before)
})

test("after a signal, requests can still start runs, waiters are let go, and the exit comes last", async () => {
  const order = []
  const finalizer = Layer.effectDiscard(Effect.addFinalizer(() => Effect.sync(() => order.push("finalizer"))))
  const { signalbox } = makeApp({
    flows: Layer.merge(
      reading(() => ""),
      finalizer
    )
  })
  const appsOwn = () => {}
  process.on("SIGTERM", appsOwn)
  const exit = Object.getOwnPropertyDescriptor(process, "exit")
  onTestFinished(() => void Object.defineProperty(process.off("SIGTERM", appsOwn), "exit", exit))
  process.exit = (code) => order.push(code)
  await signalbox.register()
  const waiting = (await parked(signalbox.as(ada))).result()

  process.listeners("SIGTERM")[0]("SIGTERM")
  await expect(waiting).rejects.toMatchObject({ code: "shutting_down" })
  const late = await signalbox.as(ada).flow(Twice).start({})
  expect(await late.get()).toMatchObject({ status: "pending" })

  process.exit(143)
  process.exit(1)
  await expect.poll(() => order).toEqual([1, "finalizer", 143])
})

test("an `identify` that turns a stranger away or fails lets nobody in", async () => {
  const ways = {
    away: () => redirect("/login"),
    broken: () => JSON.parse("{"),
    yes: () => true,
    nul: () => ({ ...clerk, groups: ["a\0"] })
  }
  const { signalbox, send } = makeApp({ identify: ({ headers }) => ways[headers.get("cookie")]?.() })
  await signalbox.register()
  const statuses = Object.keys(ways).map(async (cookie) => (await send("/api/v1/me", { headers: { cookie } })).status)
  expect(await Promise.all(statuses)).toEqual([401, 500, 500, 500])

  const visit = (headers) => send("/api/docs", { headers: { accept: "text/html", ...headers } })
  expect((await visit({})).status).toBe(401)
  expect((await visit(viaConsole)).headers.get("location")).toBe("http://127.0.0.1:3100/sign-in?next=%2Fapi%2Fdocs")
  expect((await send("/api/health/")).status).toBe(200)
})

test.each([
  [undefined, "Grace@example.com", "ops@example.com", "http://127.0.0.1:3100/inbox"],
  [`${site}/approvals/`, "Grace@example.com", "grace@example.com", `${site}/approvals`],
  [`${site}/approvals`, "finance", "ops@example.com", `${site}/approvals`]
])("with the inbox %s, mail about a question for %s goes to %s", async (inboxUrl, assignee, recipient, page) => {
  const smtp = await smtpReceiver()
  for (const [name, value] of Object.entries(mailTo(smtp.url))) vi.stubEnv(name, value)
  const { signalbox } = makeApp({ inboxUrl })
  await signalbox.register()
  const task = await ask(signalbox.as(ada), { assignees: [ada.identity, assignee], excludeStarter: true })
  const [mail] = await smtp.atLeast(1)
  expect(mail.to).toEqual([recipient])
  expect(mail.raw.toString().replaceAll("=\r\n", "")).toContain(`${page}/${task.id}`)
})

test("a wait for a run fails, and does not hang, where no engine is running", async () => {
  const { signalbox } = makeApp({ flows: reading(() => "") })
  await expect(signalbox.as(ada).flow(Twice).run("any").result()).rejects.toThrow("instrumentation.ts")

  await signalbox.register()
  const waiting = (await parked(signalbox.as(ada))).result().catch((error) => error)
  await signalbox.stop()
  expect(await waiting).toMatchObject({ code: "not_running" })
})

test("a mistake in the set-up is named", async () => {
  expect(withSignalbox({ serverExternalPackages: ["pg"] }).serverExternalPackages).toEqual([
    "pg",
    "signalbox",
    "effect/dist"
  ])
  expect(withSignalbox({ experimental: { cpus: 1 } }).experimental).toEqual({ cpus: 1, serverSourceMaps: true })
  expect(() => withSignalbox(() => ({}))).toThrow("wrap what it returns")
  expect(() => embed({ flows: Twice })).toThrow("must be a Layer")
  await expect(embed({ flows: Layer.empty, inboxUrl: "/approvals" }).register()).rejects.toThrow("a whole address")

  const { signalbox } = makeApp({ flows: Layer.effectDiscard(Effect.fail("no key")) })
  await expect(signalbox.register()).rejects.toThrow(/could not start.*Layer that failed:\s+no key/)

  vi.stubEnv("NEXT_PHASE", "phase-production-build")
  await signalbox.register()
  await expect(signalbox.as(ada).listRuns()).rejects.toThrow('does not run during "next build"')

  vi.stubEnv("NEXT_PHASE", "")
  vi.stubEnv("__NEXT_PRIVATE_STANDALONE_CONFIG", "{}")
  vi.stubEnv("SIGNALBOX_DATABASE_URL", "")
  vi.stubEnv("SIGNALBOX_WORKSPACES", "")
  await expect(signalbox.register()).rejects.toThrow("the next build deletes")
})
