import { execFileSync } from "node:child_process"
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { userInfo } from "node:os"
import { join } from "node:path"
import { expect, test } from "vitest"
import { packageRoot } from "../../host/installation.ts"
import { launch, serve, signalbox, upstream } from "../../host/test-support/servers.ts"
import { scratch } from "../../store/database/test-support/databases.ts"

const flowsFile = join(packageRoot, "lib/host/test-support/questions.ts")

test("a second terminal needs no set-up, follows a run through a kill, and tells a stranger nothing", async () => {
  const here = { cwd: scratch(), env: { SIGNALBOX_DATABASE_URL: "" } }
  const file = join(here.cwd, ".signalbox/signalbox.db-server.json")
  const command = (...args) => launch([...signalbox, ...args], here)
  const first = await serve([...signalbox, "start", flowsFile], here)
  expect(statSync(file).mode & 0o777).toBe(0o600)
  const { token } = JSON.parse(readFileSync(file, "utf8"))

  const waiting = command("runs", "start", "Ask", "--set", "assignee=", "--id", "one", "--wait")
  await expect.poll(() => first.api.listTasks(), { timeout: 30_000 }).toMatchObject({ total: 1 })
  first.child.kill("SIGKILL")
  await first.ended

  const stranger = await upstream()
  const heard = []
  stranger.server.on("request", ({ url, method, headers }, response) => {
    heard.push([method, url.split("?")[0], headers.authorization].join(" ").trim())
    response.end("hello")
  })
  writeFileSync(file, JSON.stringify({ origin: stranger.url, token }))
  expect(await command("runs", "cancel", "one").ended).toMatchObject({ code: 7, stdout: "" })
  expect([...new Set(heard)]).toEqual(["GET /api/local-proof"])

  const second = await serve([...signalbox, "start", flowsFile], here)
  expect((await fetch(`${second.origin}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(
    401
  )
  const answering = command("tasks", "answer", "--run", "one", "yes")
  answering.child.stdout.destroy()
  expect(await answering.ended).toMatchObject({ code: 0, stderr: "" })
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: "true\n" })
  expect((await second.api.listAudit({ run: "one" })).items[0].actor).toBe(`shell:${userInfo().username}`)

  second.child.kill("SIGTERM")
  await second.ended
  expect(existsSync(file)).toBe(false)
})

test("bash completes commands, a flag's values and files", async () => {
  const { stdout: script } = await launch([...signalbox, "--completions", "bash"]).ended
  const complete = (line) => `COMP_LINE="${line}"; COMP_POINT=${line.length}; COMP_WORDS=(${line})
    COMP_CWORD=${line.split(" ").length - 1}; _signalbox signalbox ${line.split(" ").at(-1)}; echo "\${COMPREPLY[*]}"`
  const lines = ["runs re", "runs list --status q", "dev READ", "start READ", "test READ", "check READ"]
  const input = [script, ...lines.map((line) => complete(`signalbox ${line}`))].join("\n")
  expect(execFileSync("bash", { input, encoding: "utf8" })).toBe(
    `resume retry resolve-rollbacks\nquarantined\n${"README.md\n".repeat(4)}`
  )
})
