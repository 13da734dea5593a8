import { execFile } from "node:child_process"
import { readdirSync } from "node:fs"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { packageRoot } from "../host/installation.ts"
import { scratch } from "../store/database/test-support/databases.ts"

const forgetful = `
  import assert from "node:assert/strict"
  import { readdirSync } from "node:fs"
  import { tmpdir } from "node:os"
  import { test } from "node:test"
  import { Effect, Layer } from "effect"
  import { Action, Flow, Interpreter, Sleep } from "signalbox"
  import { Workspace } from "signalbox/engine"
  import { Node } from "signalbox/plan"
  import { createTestEngine } from "signalbox/testing"

  const Work = Action.make("work", { payload: {}, tier: "compensable" })
  const Job = Flow.make("job", { payload: {}, body: () => Node.all({ a: Work.call({}), b: Sleep.action.call({ millis: 9e6 }) }) })
  const work = Work.toLayer(() => Effect.andThen(Workspace.directory, Effect.sleep("1 hour")))

  test("leaves a run in flight", async () => {
    const engine = await createTestEngine(Layer.merge(work, Interpreter.layer(Job)))
    assert.equal(await (await engine.start(Job, {})).status(), "running")
    assert.equal(readdirSync(tmpdir()).length, 1)
  })`

it("lets node:test exit, and leaves nothing on disk, though the engine is never closed", async () => {
  const temporary = scratch()
  const options = { cwd: packageRoot, env: { ...process.env, TMPDIR: temporary } }
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", forgetful], options)
  expect(stdout).toContain("pass 1")
  expect(readdirSync(temporary)).toEqual([])
})
