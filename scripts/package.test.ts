/** Installs the package in empty projects, as its users do, and runs it there. */
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import { beforeAll, describe, expect, test } from "vitest"
import { makeClient } from "../lib/api/client.ts"
import { badFlows } from "../lib/host/test-support/badFlows.ts"
import { asAdmin, flowsFile, launch, serve } from "../lib/host/test-support/servers.ts"
import manifest from "../package.json" with { type: "json" }
import { root } from "./support/run.js"
import { install, makeWorkspace, pack, run } from "./test-support/packages.ts"
import { blocksOf, commands, walk } from "./test-support/readme.ts"

const workspace = makeWorkspace()

/** A repository of the work tree as it is now, so that changes not yet committed are checked too. */
const repository = async () => {
  const copy = join(workspace, "repository")
  const files = await run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
  for (const file of files.split("\0")) {
    if (file !== "" && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file))
  }
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap((s) => ["-c", s])
  await run(copy, "git", "init", "--quiet")
  await run(copy, "git", "add", ".")
  await run(copy, "git", ...settings, "commit", "--quiet", "--message", "Snapshot")
  return `git+${pathToFileURL(copy).href}`
}

const publicPaths = Object.entries(manifest.exports)
  .filter(([subpath, target]) => target !== null && subpath !== "./package.json")
  .map(([subpath]) => `signalbox${subpath.slice(1)}`)

const privatePaths = [
  "internal/x",
  "Action/index",
  "Action/StepIdentity",
  "Flow/make",
  "FlowRuntime/port",
  "dist/cli/main.js"
]

const [[installLine, ...setUp], inTerminal] = commands as [Array<string>, Array<string>]

const shell = (cwd: string, line: string) => run(cwd, "sh", "-c", line)

/** The first is CommonJS, as `npm init` leaves it. */
const sources = {
  tarball: async (cwd: string) => {
    const line = installLine!.replace("/path/to", dirname(await pack(workspace)))
    await shell(cwd, `${line} --prefer-offline --no-audit --no-fund`)
  },
  git: async (cwd: string) => {
    await run(cwd, "npm", "pkg", "set", "type=module")
    await install(cwd, await repository())
  }
}
const projectOf = (name: string) => join(workspace, `from-${name}`)
const starter = (cwd: string) => (file: string) => [join(cwd, "node_modules/.bin/signalbox"), "start", file]

// Both at once, because an install spends much of its time waiting.
beforeAll(async () => {
  const installs = Object.entries(sources).map(async ([name, source]) => {
    const cwd = projectOf(name)
    mkdirSync(cwd)
    await run(cwd, "npm", "init", "-y")
    await source(cwd)
    cpSync(flowsFile, join(cwd, "served.ts"))
  })
  await Promise.all(installs)
}, 900_000)

test.each(badFlows)("a flows file that %s is refused with its name and the cause", async (_, text, words) => {
  const cwd = projectOf("tarball")
  rmSync(join(cwd, "bad.ts"), { force: true })
  if (text !== undefined) writeFileSync(join(cwd, "bad.ts"), text)
  const { code, stdout, stderr } = await launch(starter(cwd)("bad.ts"), { cwd }).ended
  for (const expected of [join(cwd, "bad.ts"), ...words]) expect(stderr).toContain(expected)
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" })
})

describe.each(Object.keys(sources))("installed from %s", (name) => {
  const cwd = projectOf(name)
  const start = starter(cwd)
  const evaluate = (code: string) => run(cwd, process.execPath, "--input-type=module", "--eval", code)

  test("the README leads from init and its test to a completed run, in the terminal and through the link", async () => {
    const printed = []
    for (const line of setUp.slice(0, -1)) printed.push(await shell(cwd, line))
    for (const line of setUp.slice(1)) expect(printed[0]).toContain(line)
    expect(printed[1]).toMatch(/pass 1\n.*fail 0\n/)
    const flows = readFileSync(join(cwd, "flows.ts"), "utf8")
    expect(flows.replaceAll(/^ +/gm, "")).toContain(blocksOf("ts")[0]!.replaceAll(/^ +/gm, ""))
    for (const system of ["nodenext", "preserve"]) {
      const options = ["--noEmit", "--strict", "--skipLibCheck", "--target", "es2022", "--module", system]
      const checked = launch([join(root, "node_modules/.bin/tsc"), ...options, "flows.ts", "flows.test.ts"], { cwd })
      expect(await checked.ended).toMatchObject({ code: 0, stdout: "" })
    }

    const env = { SIGNALBOX_ADMIN_TOKEN: "", SIGNALBOX_DATABASE_URL: "" }
    const develop = () => serve(["sh", "-c", setUp.at(-1)!], { cwd, env })
    const server = await develop()
    const replies = []
    for (const line of inTerminal) replies.push(await shell(cwd, line))
    expect(replies[1]).toContain("Refund 4200 cents?")
    expect(replies.at(-1)).toBe('"Paid 4200 cents"\n')

    const opened = await fetch(await server.printed(/one-time link: (\S+)\n/), { redirect: "manual" })
    const cookie = opened.headers.getSetCookie()[0]!.split(";")[0]!
    const inBrowser = (origin: string) =>
      makeClient({
        baseUrl: origin,
        fetch: (url, init) => {
          const headers = { ...Object.fromEntries(new Headers(init?.headers)), cookie, origin }
          return fetch(url, { ...init, headers })
        }
      })
    const api = inBrowser(server.origin)
    const { id } = await api.startRun({ flow: "refund", payload: { cents: 900 } })
    await expect.poll(async () => (await api.listTasks()).items, { timeout: 30_000 }).toHaveLength(1)
    const [, from, to] = /change `(\w+)` to `(\w+)`/.exec(walk)!
    writeFileSync(join(cwd, "flows.ts"), flows.replace(from!, to!))
    await server.printed(/(Reloaded)/)
    await api.answer((await api.listTasks()).items[0]!.id, true)
    await expect.poll(() => api.getRun(id), { timeout: 30_000 }).toMatchObject({ result: `${to} 900 cents` })
    // The test still expects the old word.
    await expect(shell(cwd, setUp[1]!)).rejects.toMatchObject({ code: 1 })

    process.kill(-server.child.pid!, "SIGINT")
    await server.ended
    expect(await inBrowser((await develop()).origin).me()).toMatchObject({ role: "admin" })
  })

  test("signalbox start serves the console with its assets, and completes a run", async () => {
    const server = await serve(start("served.ts"), { cwd })
    const page = await fetch(`${server.origin}/runs`, { headers: asAdmin, redirect: "manual" })
    expect(page.status).toBe(200)
    const assets = new Set((await page.text()).match(/\/_next\/static\/[^"\\]+\.(js|css)/g))
    expect(assets.size).toBeGreaterThan(1)
    for (const asset of assets) expect((await fetch(server.origin + asset)).status, asset).toBe(200)

    expect(await server.run("Shout", "hello")).toBe("HELLO")
    expect((await fetch(`${server.origin}/runs/any`, { headers: asAdmin })).status).toBe(200)
    server.child.kill("SIGTERM")
    expect(await server.ended).toMatchObject({ code: 0, stderr: "" })
  })

  test("every public path loads, and no private one resolves", async () => {
    const paths = [...publicPaths, ...privatePaths.map((path) => `signalbox/${path}`)]
    const outcomes = await evaluate(`for (const path of ${JSON.stringify(paths)})
      console.log(path, await import(path).then(() => "loads", (error) => error.code))`)
    expect(outcomes.trim().split("\n")).toEqual(
      paths.map((path) => `${path} ${publicPaths.includes(path) ? "loads" : "ERR_PACKAGE_PATH_NOT_EXPORTED"}`)
    )
  })

  test("a flows file and every public path have types", async () => {
    const imports = publicPaths.map((path, index) => `export * as module${index} from "${path}"`)
    writeFileSync(join(cwd, "everything.mts"), imports.join("\n"))
    cpSync(flowsFile, join(cwd, "typed.mts"))
    const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    const files = ["--typeRoots", join(root, "node_modules/@types"), "everything.mts", "typed.mts"]
    const checked = launch([join(root, "node_modules/.bin/tsc"), ...options, ...files], { cwd })
    expect(await checked.ended).toMatchObject({ code: 0, stdout: "" })
  })
})
