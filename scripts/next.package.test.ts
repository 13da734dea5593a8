/** Installs the packed package into a copy of examples/next, and uses that app as its developer and its people would. */
import { type Browser, chromium } from "@playwright/test"
import { once } from "node:events"
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { connect } from "node:net"
import { createServer } from "node:net"
import { join } from "node:path"
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest"
import { makeClient } from "../lib/api/client.ts"
import { client, startProvider } from "../lib/api/test-support/provider.ts"
import { asAdmin, launch, token, upstream } from "../lib/host/test-support/servers.ts"
import { scratchFile } from "../lib/store/database/test-support/databases.ts"
import { findChromium } from "./support/chromium.js"
import { root } from "./support/run.js"
import { install, makeWorkspace, pack } from "./test-support/packages.ts"

const workspace = makeWorkspace()
const app = join(workspace, "app")
const next = [process.execPath, "node_modules/next/dist/bin/next"]
const signalbox = [process.execPath, "node_modules/.bin/signalbox"]
let browser: Browser

const edit = (file, from, to) => {
  const text = readFileSync(join(app, file), "utf8")
  expect(text).toContain(from)
  writeFileSync(join(app, file), text.replace(from, to))
}

const inApp = (command, env) => launch(command, { cwd: app, env: { NEXT_TELEMETRY_DISABLED: "1", ...env } })

let nextPort = 20_000

/** Below the range that the system hands out, where another test's socket could take the port before it is used. */
const freePort = async () => {
  const port = nextPort++
  const server = createServer().listen(port, "127.0.0.1")
  const isFree = await once(server, "listening").then(Boolean, () => false)
  if (!isFree) return freePort()
  await once(server.close(), "close")
  return String(port)
}

/** Sends the server no request. */
const serveApp = async (command, env, basePath = "") => {
  const server = inApp(command, env)
  const origin = await server.printed(/Local: +(http:\S+)/)
  // Next stays up when instrumentation fails.
  const failed = new Promise((_, reject) =>
    server.child.stderr.on("data", (text) => text.includes("instrumentation hook") && reject(new Error(text)))
  )
  await Promise.race([server.printed(/(Signalbox is running in this app)/), failed])
  const url = `${origin}${basePath}/api/signalbox`
  return { ...server, origin, url, api: makeClient({ baseUrl: url, token }) }
}

const onLoopback = ["--hostname", "127.0.0.1", "--port", "0"]

const newPage = async () => {
  const page = await browser.newPage()
  page.setDefaultTimeout(60_000)
  onTestFinished(() => page.close())
  return page
}

const actAs = async (page, { origin }, name) => {
  await page.goto(origin)
  await page.getByRole("button", { name }).click()
  await page.getByRole("button", { name, pressed: true }).waitFor()
}

const claim = async (page, item) => {
  await page.getByLabel("What for").fill(item)
  await page.getByLabel("Dollars").fill("40")
  await page.getByRole("button", { name: "Claim" }).click()
  await page
    .locator("form", { hasText: `Pay $40 for ${item}?` })
    .getByText("You started this run")
    .waitFor()
}

const reaches = (api, id, expected) => expect.poll(() => api.getRun(id), { timeout: 60_000 }).toMatchObject(expected)

/** Each try is a new connection, since one that is kept alive goes on being served. */
const stopsListening = ({ origin }) => {
  const knock = async () => {
    const socket = connect(Number(new URL(origin).port), "127.0.0.1")
    const outcome = await once(socket, "connect").catch(({ code }) => code)
    socket.destroy()
    return outcome
  }
  return expect.poll(knock, { timeout: 60_000 }).toBe("ECONNREFUSED")
}

beforeAll(async () => {
  cpSync(join(root, "examples/next"), app, { recursive: true })
  cpSync(join(import.meta.dirname, "test-support/relay.ts"), join(app, "lib/relay.ts"))
  edit("lib/flows.ts", "import", 'import { Layer } from "effect"\nimport relay from "./relay.ts"\nimport')
  edit("lib/flows.ts", "[pay] })", "[pay] }).pipe(Layer.merge(relay))")
  // It reads no cookie, so only its call of Signalbox keeps it from being rendered in the build.
  mkdirSync(join(app, "app/count"))
  writeFileSync(
    join(app, "app/count/page.tsx"),
    `import { signalbox } from "../../lib/signalbox.ts"
    export default async () => \`Runs: \${(await signalbox.as({ identity: "page", role: "viewer" }).listRuns()).items.length}\``
  )
  await pack(app)
  await install(app)
  browser = await chromium.launch({ executablePath: await findChromium() })
}, 300_000)

afterAll(() => browser?.close())

test("a production build runs an expense from a server action to its end, across a kill and a drain", async () => {
  const database = scratchFile()
  const env = { SIGNALBOX_DATABASE_URL: `file:${database}`, SIGNALBOX_PORT: await freePort(), DEMO_SIGN_IN: "anyone" }
  expect(await inApp([...next, "build"], env).ended).toMatchObject({ code: 0 })
  expect(existsSync(database)).toBe(false)
  const start = (more) => serveApp([...next, "start", ...onLoopback], { ...env, ...more })
  const [page, outside] = [await newPage(), await upstream()]
  const relay = (id, millis) => server.api.startRun({ flow: "relay", payload: { url: outside.url, millis }, id })

  let server = await start()
  await actAs(page, server, "ada@")
  await claim(page, "a lamp")
  await relay("timer", 8_000)
  await reaches(server.api, "timer", { status: "suspended" })
  server.child.kill("SIGKILL")
  await server.ended

  // The timer fires, and its step holds the exit up, although nothing has asked the new server for anything.
  const afterTimer = outside.nextRequest()
  server = await start()
  const unasked = await afterTimer
  server.child.kill("SIGTERM")
  await stopsListening(server)
  unasked.end("first")
  expect(await server.ended).toMatchObject({ code: 143, stderr: "" })
  server = await start()
  await reaches(server.api, "timer", { result: "first" })
  expect(await (await fetch(`${server.origin}/count`)).text()).toContain("Runs: 2")
  await actAs(page, server, "grace@")
  await page.getByRole("button", { name: "Approve" }).click()
  await page.getByText("Paid $40 for a lamp").waitFor()
  expect(await page.evaluate(async () => (await fetch("/api/signalbox/api/v1/me")).json())).toMatchObject({
    name: "app:grace@example.com",
    role: "approver"
  })

  // Inside a request, Next would keep this reply and give it to the next fetch.
  const cacheable = outside.nextRequest()
  await relay("cacheable", 0)
  ;(await cacheable).end("stale")
  await reaches(server.api, "cacheable", { result: "stale" })

  // An open stream does not hold the exit up, and a step in flight does.
  const events = await fetch(`${server.url}/api/v1/events`, { headers: asAdmin })
  const inFlight = outside.nextRequest()
  await relay("drained", 0)
  const reply = await inFlight
  server.child.kill("SIGTERM")
  await events.text()
  await stopsListening(server)
  reply.end("second")
  expect(await server.ended).toMatchObject({ code: 143, stderr: "" })

  const provider = await startProvider()
  server = await start({
    DEMO_SIGN_IN: "",
    SIGNALBOX_OIDC_ISSUER: provider.issuer,
    SIGNALBOX_OIDC_CLIENT_ID: client.id,
    SIGNALBOX_OIDC_CLIENT_SECRET: client.secret
  })
  await reaches(server.api, "drained", { result: "second" })
  const asGrace = await fetch(`${server.url}/api/v1/me`, { headers: { cookie: "demo-person=grace@example.com" } })
  expect(asGrace.status).toBe(401)

  const stranger = await inApp([...signalbox, "console", server.url], { SIGNALBOX_CONSOLE_KEY: "x".repeat(32) }).ended
  expect(stranger).toMatchObject({ code: 1, stderr: expect.stringContaining("does not know this console") })
  const misplaced = await inApp([...signalbox, "console", server.url], {}).ended
  expect(misplaced).toMatchObject({ code: 1, stderr: expect.stringContaining("SIGNALBOX_PUBLIC_URL") })
  const origin = await inApp([...signalbox, "console", server.url], env).printed(/running at (\S+),/)
  await page.goto(`${origin}/runs`)
  expect(page.url()).toBe(`${origin}/sign-in?next=%2Fruns`)
  await page.goto((await inApp([...signalbox, "admin-link"], env).ended).stdout.trim())
  const [expense] = (await server.api.listRuns({ flow: "expense" })).items
  await page.goto(`${origin}/runs/${expense.id}`)
  await page.getByText("app:ada@example.com").first().waitFor()

  await server.api.invite({ email: "ann@example.com", role: "viewer" })
  const ann = await newPage()
  const begun = await ann.request.get(`${origin}/api/auth/oidc?next=/runs/${expense.id}`, { maxRedirects: 0 })
  await ann.goto(provider.authorise(begun.headers().location, { email: "ann@example.com" }))
  await ann.getByText("app:ada@example.com").first().waitFor()
}, 300_000)

test("next dev keeps one engine through edits, and a run that was parked before them ends on the last", async () => {
  const server = await serveApp([...next, "dev", ...onLoopback], {})
  const page = await newPage()
  await actAs(page, server, "ada@")
  await claim(page, "a desk")
  const workers = async () => (await server.api.listWorkers()).items.map(({ id }) => id)
  const before = await workers()
  const description = async () =>
    (await server.api.listFlows()).items.find(({ name }) => name === "expense").description
  const soon = { timeout: 60_000 }

  edit("lib/flows.ts", '"expense", {', '"expense", { description: "one",')
  await expect.poll(description, soon).toBe("one")
  edit("lib/flows.ts", '"one",', '"two",,')
  await expect.poll(() => server.api.health().catch(({ status }) => status), soon).toBe(500)
  edit("lib/flows.ts", '"two",,', '"two",')
  await expect.poll(description, soon).toBe("two")
  edit("lib/flows.ts", "`Paid ", "`Wired ")
  edit("lib/flows.ts", '"two"', '"three"')
  await expect.poll(description, soon).toBe("three")

  await actAs(page, server, "grace@")
  await page.getByRole("button", { name: "Approve" }).click()
  await page.getByText("Wired $40 for a desk").waitFor()
  expect(await workers()).toEqual(before)
  process.kill(-server.child.pid!, "SIGKILL")
  expect((await server.ended).stdout.match(/Signalbox is running/g)).toHaveLength(1)
}, 300_000)

test.each(["turbopack", "webpack"])(
  "a standalone %s build with Cache Components runs by itself",
  async (bundler) => {
    cpSync(join(root, "examples/next/next.config.ts"), join(app, "next.config.ts"))
    edit("next.config.ts", "agentRules", 'output: "standalone", basePath: "/shop", cacheComponents: true, agentRules')
    writeFileSync(join(app, "app/loading.tsx"), "export default () => null")
    expect(await inApp([...next, "build", `--${bundler}`], {}).ended).toMatchObject({ code: 0 })
    const moved = join(workspace, bundler)
    renameSync(join(app, ".next/standalone"), moved)

    expect(existsSync(join(moved, ".signalbox"))).toBe(false)

    const env = { HOSTNAME: "127.0.0.1", PORT: await freePort() }
    const command = [process.execPath, join(moved, "server.js")]
    // Only a private variable of Next's tells Signalbox that it is inside a build.
    const doomed = serveApp(command, { ...env, PORT: await freePort(), SIGNALBOX_DATABASE_URL: "" })
    await expect(doomed).rejects.toThrow("the next build deletes")
    const { api, url, origin } = await serveApp(command, env, "/shop")
    const outside = await upstream()
    const asked = outside.nextRequest()
    await api.startRun({ flow: "relay", payload: { url: outside.url, millis: 0 }, id: "alone" })
    ;(await asked).end("from afar")
    await reaches(api, "alone", { result: "from afar" })
    expect(await (await fetch(`${origin}/shop/count`)).text()).toContain("Runs: 1")

    // The command line and the reference page both keep the route's path.
    const watched = await inApp([...signalbox, "runs", "watch", "alone", "--url", url], { SIGNALBOX_TOKEN: token })
      .ended
    expect(watched).toMatchObject({ code: 0, stdout: '"from afar"\n' })
    const page = await newPage()
    await page.setExtraHTTPHeaders(asAdmin)
    await page.goto(`${url}/api/docs`)
    await page.getByRole("region", { name: "Introduction" }).getByText(url).waitFor()
  },
  300_000
)
