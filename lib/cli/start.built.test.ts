import { once } from "node:events"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { connect } from "node:net"
import { join } from "node:path"
import { expect, test } from "vitest"
import { packageRoot } from "../host/installation.ts"
import { flowsFile, launch, serve, signalbox, upstream } from "../host/test-support/servers.ts"
import { scratch, scratchFile } from "../store/database/test-support/databases.ts"

const start = (...flags: Array<string>) => [...signalbox, "start", flowsFile, ...flags]

test.each([
  [["start"], 2, "FLOWS_FILE"],
  [["start", flowsFile, "--prot", "1"], 2, "--port"],
  [["start", flowsFile, "--port", "http"], 1, `--port must be a whole number from 0 to 65535, not "http".`],
  [["start", flowsFile, "--database", "postgres:db"], 1, "must look like postgres://"]
])("a mistake is explained on standard error alone (%#)", async (args, code, words) => {
  expect(await launch([...signalbox, ...args]).ended).toEqual({
    code,
    stdout: "",
    stderr: expect.stringContaining(words)
  })
})

test("a busy port is named", async () => {
  const { port } = await upstream()
  expect(await launch(start("--port", String(port))).ended).toMatchObject({
    code: 1,
    stderr: `Port ${port} is already in use on 127.0.0.1. Stop what is using it, or choose another with --port.\n`
  })
})

test("by default it leaves only .signalbox/ in the working directory, and prints little", async () => {
  const cwd = scratch()
  const server = await serve(start(), { cwd, env: { SIGNALBOX_DATABASE_URL: "" } })
  expect(await server.run("Shout", "hello")).toBe("HELLO")
  server.child.kill("SIGINT")
  const { code, stdout, stderr } = await server.ended
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" })
  expect(stdout.trim().split("\n").length).toBeLessThanOrEqual(5)
  expect(readdirSync(cwd)).toEqual([".signalbox"])
  expect(existsSync(join(cwd, ".signalbox/signalbox.db"))).toBe(true)
})

test("a second server on one database is refused until the first is killed", async () => {
  const command = start("--database", `file:${scratchFile()}`)
  const first = await serve(command)
  await first.run("Shout", "kept", "one")
  expect(await launch(command).ended).toMatchObject({ code: 1, stderr: expect.stringContaining("is in use by") })

  first.child.kill("SIGKILL")
  await first.ended
  expect(await (await serve(command)).resultOf("one")).toBe("KEPT")
})

test("a second signal does not wait for the step in flight", async () => {
  const [server, { url, nextRequest }] = await Promise.all([serve(start()), upstream()])
  await Promise.all([nextRequest(), server.api.startRun({ flow: "Download", payload: { text: url } })])
  server.child.kill("SIGINT")
  await server.printed(/(Press Ctrl-C again)/)
  server.child.kill("SIGINT")
  expect((await server.ended).code).toBe(130)
})

test.each(["exception", "rejection"])("a stray %s ends the process", async (text) => {
  const { api, ended } = await serve(start())
  // The process may end before it replies.
  await api.startRun({ flow: "Stray", payload: { text } }).catch(() => {})
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining(`Error: a stray ${text}`) })
})

test("neither a path that cannot be decoded nor an upload cut short harms the server", async () => {
  const { origin, run } = await serve(start())
  const malformed = await fetch(`${origin}/api/v1/runs/100%`)
  expect([malformed.status, await malformed.json()]).toMatchObject([400, { code: "malformed" }])

  const { hostname, port, host } = new URL(origin)
  for (const path of ["/sign-in", "/api/auth/sign-in"]) {
    const socket = connect(Number(port), hostname).resume()
    socket.end(
      `POST ${path} HTTP/1.1\r\nHost: ${host}\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{`
    )
    await once(socket, "close")
  }
  expect(await run("Shout", "still here")).toBe("STILL HERE")
})

test("the key that ships with the build does not open a page", async () => {
  const { origin } = await serve(start())
  const { previewModeId } = JSON.parse(readFileSync(join(packageRoot, ".next/server/preview-props.json"), "utf8"))
  expect(previewModeId).toBeTypeOf("string")
  const headers = { "x-prerender-revalidate": previewModeId }
  expect((await fetch(`${origin}/runs`, { headers, redirect: "manual" })).status).toBe(303)
})

test("--public-url is the address that it prints and links to", async () => {
  const { printed } = launch(start("--public-url", "https://flows.example.com"))
  expect(await printed(/running at (\S+)\n/)).toBe("https://flows.example.com")
  expect(await printed(/one-time link: (\S+)\n/)).toMatch(/^https:\/\/flows\.example\.com\/api\/auth\/link\?/)
})

test.each([
  ["SIGTERM", true],
  ["SIGKILL", false]
] as const)("%s to `npm start` ends the server too", async (signal, drains) => {
  const server = await serve(["npm", "start", "--", "--port", "0"], { env: { SIGNALBOX_FLOWS: flowsFile } })
  server.child.kill(signal)
  // The server shares npm's output, which closes only once both are gone.
  expect((await server.ended).stdout.includes("The flows are closed.")).toBe(drains)
})
