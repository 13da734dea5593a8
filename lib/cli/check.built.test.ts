import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { launch, serve, signalbox } from "../host/test-support/servers.ts"
import { scratch } from "../store/database/test-support/databases.ts"

const flowsNamed = (tag) => {
  const path = join(scratch(), "flows.ts")
  writeFileSync(
    path,
    `import { Flow, Interpreter } from "signalbox"
    console.log("loading")
    setInterval(() => {}, 1000)
    export default Interpreter.layer(Flow.make("${tag}", { payload: {}, body: () => Flow.park("later") }))`
  )
  return path
}

test("check says by its exit code whether a file fits a running server's runs, and keeps its JSON clean", async () => {
  const env = { SIGNALBOX_DATABASE_URL: `file:${join(scratch(), "test.db")}` }
  const { api } = await serve([...signalbox, "start", flowsNamed("first")], { env })
  await api.startRun({ flow: "first", payload: {}, id: "run-1" })
  const check = (...args) => launch([...signalbox, "check", ...args], { env }).ended

  const [same, other, absent, mistyped] = await Promise.all([
    check(flowsNamed("first")),
    check(flowsNamed("second"), "--json"),
    check("absent.ts"),
    check(flowsNamed("first"), "--database", `${env.SIGNALBOX_DATABASE_URL}x`)
  ])
  expect(same).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Loaded 1 flow.*1 open run.*passed\.\n$/s) })
  expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining("Checking open runs: 1 of 1") })
  expect(JSON.parse(other.stdout).groups).toMatchObject([{ cause: "not_registered", runs: [{ id: "run-1" }] }])
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining("no Signalbox database") })
  expect(absent).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("does not exist") })
})
