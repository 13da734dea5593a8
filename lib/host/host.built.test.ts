import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { eventsPath } from "../api/client.ts"
import { scratch, scratchFile } from "../store/database/test-support/databases.ts"
import { packageRoot } from "./installation.ts"
import { asAdmin, flowsFile, launch, serve, signalbox, upstream } from "./test-support/servers.ts"

const next = (command: string) => [process.execPath, join(packageRoot, "scripts/next.js"), command]

describe.each([
  ["signalbox start", (file: string) => [...signalbox, "start", file]],
  ["next start", () => next("start")],
  ["next dev", () => next("dev")]
])("under %s", { timeout: 180_000 }, (_, commandFor) => {
  test("pages are guarded, the link signs in, ids arrive intact, fetch is never cached, and SIGTERM drains", async () => {
    const env = { SIGNALBOX_DATABASE_URL: `file:${scratchFile()}` }
    const first = await serve(commandFor(flowsFile), { env: { SIGNALBOX_FLOWS: flowsFile, ...env } })
    const { origin, printed, run } = first

    const stranger = await fetch(`${origin}/runs`, { redirect: "manual" })
    expect(new URL(stranger.headers.get("location")!, origin).href).toBe(`${origin}/sign-in?next=%2Fruns`)
    expect((await fetch(`${origin}/api/v1/runs`)).status).toBe(401)
    const { previewModeId } = JSON.parse(readFileSync(join(packageRoot, ".next/server/preview-props.json"), "utf8"))
    const withKey = { "x-prerender-revalidate": previewModeId }
    expect((await fetch(`${origin}/runs`, { headers: withKey, redirect: "manual" })).status).toBe(303)

    const link = await fetch(await printed(/one-time link: (\S+)\n/), { redirect: "manual" })
    const cookies = link.headers.getSetCookie().map((line) => line.split(";")[0])
    const page = await fetch(`${origin}/runs`, { headers: { cookie: cookies.join("; ") }, redirect: "manual" })
    expect(page.status).toBe(200)
    expect(Object.fromEntries(page.headers)).toMatchObject({
      "x-frame-options": "DENY",
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer"
    })

    for (const id of ["a/b", "a%2Fb", "eu/7 #?é"]) expect(await run("Shout", id, id)).toBe(id.toUpperCase())

    const { server, url } = await upstream()
    let calls = 0
    server.on("request", (_, response) => response.end(`call ${++calls}`))
    expect([await run("Download", url), await run("Download", url)]).toEqual(["call 1", "call 2"])

    // The step in flight finishes before the flows close, and an open stream does not hold the process.
    const slow = await upstream()
    const events = await fetch(first.origin + eventsPath, { headers: asAdmin })
    expect(events.status).toBe(200)
    const requested = slow.nextRequest()
    const { id } = await first.api.startRun({ flow: "Download", payload: { text: slow.url } })
    const response = await requested

    first.child.kill("SIGTERM")
    await first.printed(/(Waiting up to 20 seconds)/)
    response.end("finished in time")
    expect(await first.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/Waiting[^]*flows are closed/) })

    // Nobody would answer a second request, so this result is the recorded one.
    const second = await serve([...signalbox, "start", flowsFile], { env })
    expect(await second.resultOf(id)).toBe("finished in time")
  })

  test("a flows file that is missing ends the process with its name", async () => {
    const missing = join(scratch(), "flows.ts")
    const { code, stderr } = await launch(commandFor(missing), { env: { SIGNALBOX_FLOWS: missing } }).ended
    expect(stderr).toContain(`The flows file ${missing} does not exist.`)
    expect(code).toBe(1)
  })
})
