import { expect, test } from "vitest"
import { makeClient } from "../api/client.ts"
import { makeProject } from "../host/test-support/project.ts"
import { asAdmin, launch, serve, signalbox } from "../host/test-support/servers.ts"

const flows = (rest = "Greet.toLayer(() => Effect.map(Config.String('NAME'), greet).pipe(Effect.orDie))") => `
  import { Config, Effect, Layer, Schema } from "effect"
  import { Action, Fault, Flow, Interpreter } from "signalbox"
  import { edit, greet } from "@/greet"
  Fault.register("Late", edit % 2 ? "infra" : "user")
  const Greet = Action.make("greet", { payload: {}, success: Schema.String })
  const flow = Flow.make("hello", { payload: { text: Schema.String }, success: Schema.String, body: () => Greet.call({}) })
  export default Layer.mergeAll(Interpreter.layer(flow), ${rest})`

const greet = (edit: number) => `export const edit = ${edit}, greet = (name: string) => \`\${name} \${edit}\``

const tsconfig = `{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }`

test("dev comes up on a broken file, follows five edits on one engine, and keeps the last good code", async () => {
  const project = makeProject({
    "flows.ts": flows(),
    "tsconfig.json": tsconfig,
    ".env": "NAME=Ada\nSIGNALBOX_MAX_ACTIVE_RUNS=7\nSIGNALBOX_ADMIN_TOKEN=loses"
  })
  const server = await serve([...signalbox, "dev"], { cwd: project.directory })
  const { api } = server
  const problem = async () => (await api.getDevStatus()).problem
  const eventually = <A>(look: () => Promise<A>) => expect.poll(look, { timeout: 30_000 })
  let loads = 0
  const saved = async (files: Record<string, string>) => {
    project.save(files)
    await server.printed(new RegExp(`(?:[^]*?(Loaded|Reloaded) flows.ts: hello\n){${++loads}}`))
  }
  expect(await problem()).toMatchObject({ kind: "not_loaded", message: expect.stringContaining("@/greet") })
  expect((await fetch(`${server.origin}/runs`, { headers: asAdmin })).status).toBe(200)
  const { id } = (await api.listWorkers()).items[0]!

  for (const edit of [0, 1, 2, 3, 4, 5]) {
    await saved({ "src/greet.ts": greet(edit) })
    expect(await server.run("hello", "")).toBe(`Ada ${edit}`)
  }
  expect((await api.listWorkers()).items).toMatchObject([{ id, capacity: 7, flows: ["hello"] }])
  expect(await problem()).toBeUndefined()

  project.save({ ".env": "NAME=Grace", "flows.ts": flows(`Layer.effectDiscard(Effect.fail("\\x1b[2Jdown"))`) })
  await eventually(problem).toMatchObject({ kind: "not_reloaded", message: expect.stringContaining("down") })
  expect(await server.run("hello", "")).toBe("Ada 5")
  const { secret } = await api.createToken({ name: "viewer", role: "viewer" })
  expect(await makeClient({ baseUrl: server.origin, token: secret }).getDevStatus()).toEqual({ reloads: true })

  project.save({ "flows.ts": flows(`Layer.effectDiscard(Effect.andThen(Effect.log("hangs"), Effect.never))`) })
  await server.printed(/(hangs)/)
  project.save({ "flows.ts": flows("") })
  await eventually(problem).toMatchObject({ kind: "not_reloaded", message: expect.stringContaining('"greet"') })
  await saved({ "flows.ts": `${flows()}; void Promise.reject(new Error("floats"))` })
  await eventually(problem).toMatchObject({ kind: "uncaught", message: expect.stringContaining("floats") })
  await saved({ "flows.ts": `${flows()}; setTimeout(() => { throw new Error("\\x1b[2Jlate") })` })
  await eventually(problem).toMatchObject({ kind: "uncaught", message: expect.stringContaining("late") })
  await saved({ "flows.ts": flows() })
  expect([await server.run("hello", ""), await problem()]).toEqual(["Grace 5", undefined])

  server.child.kill("SIGTERM")
  const { code, stderr } = await server.ended
  expect(code).toBe(0)
  expect(stderr).toMatch(/save a fix[^]*\\u001b\[2Jdown\nThe last good code[^]*cannot run[^]*at its next start/)
  expect(stderr).toContain("\\u001b[2Jlate")
  expect(stderr.match(/Error: floats/g)).toHaveLength(1)
  expect(stderr).not.toContain("\x1b[2J")
})

test("worker honours the paths too, reads no .env, and names an action that nothing implements", async () => {
  const project = makeProject({
    "flows.ts": flows(""),
    "src/greet.ts": greet(1),
    "tsconfig.json": tsconfig,
    ".env": "SIGNALBOX_RETENTION=invalid"
  })
  const worker = launch([...signalbox, "worker", "flows.ts"], { cwd: project.directory })
  await worker.printed(/(running with 1 flow)/)
  await worker.printed(/(hello: The action "greet" has no implementation)/, "stderr")
})
