import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as PersistedQueue from "effect/persistence/PersistedQueue"
import * as Schema from "effect/Schema"
import { execFileSync, execSync } from "node:child_process"
import { join } from "node:path"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { DurableQueue, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { scratch } from "../../../store/database/test-support/databases.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const paysOnSignal = (step) => {
  const pay = step("pay", { tier: "irreversible" })
  return () => Node.andThen(WaitFor.action.call({ name: "go" }), pay())
}

/** Files are copied by other programs, since closing a handle here would drop this process's locks on them. */
const setUp = () => {
  const root = scratch()
  const shell = (command: string) => void execSync(command, { cwd: root })
  const start = async (file = "data/s.db", code = paysOnSignal) => {
    const world = await makeWorld(`file:${join(root, file)}`)
    return { world, ...(await boot(world, code)) }
  }
  // libsql closes a connection late, and until then this process would not read a log that was written over.
  const backUp = () => {
    shell("cp -a data backup")
    const checkpoint = `new (require("libsql"))(process.argv[1]).exec("PRAGMA wal_checkpoint(TRUNCATE)")`
    execFileSync(process.execPath, ["-e", checkpoint, join(root, "backup/s.db")])
  }
  const park = async () => {
    const engine = await start()
    await engine.begin()
    await engine.rests("run")
    return engine
  }
  return { shell, backUp, start, park }
}

const pay = async (engine) => {
  await engine.signal("go")
  expect(await engine.result()).toEqual(Exit.succeed("pay"))
}

const expectHeld = async ({ world, signal, steps }) => {
  await signal("go")
  expect(await world.quarantines("run")).toMatchObject([
    { cause: "restored", message: expect.stringContaining("backup") }
  ])
  expect([(await world.runRow("run")).status, steps.calls]).toEqual(["quarantined", []])
}

const restores = [
  ["beside the original", "true", "backup/s.db"],
  ["at the same path", "rm -r data && cp -a backup data"],
  ["through tar", "tar cf b.tar -C backup . && tar xf b.tar -C data"],
  ["over the files in place", "cp -a backup/. data"],
  ["over the database's file alone", "cat backup/s.db > data/s.db"],
  ["over the file, deleting the mark", "rm data/s.db-mark && cat backup/s.db > data/s.db"]
]

describe.each(["stopped", "running"])("a copy of a %s server's directory", (state) => {
  it.each(restores)("holds its open run when it is put %s", async (_, restore, file?) => {
    const { shell, backUp, start, park } = setUp()
    let engine = await park()
    if (state === "stopped") await engine.world.close()
    backUp()
    if (state === "stopped") engine = await start()
    await pay(engine)
    await engine.world.close()
    shell(restore)
    await expectHeld(await start(file))
  })
})

it("a copy of the database's file alone holds its run until a resume, and only once", async () => {
  const { shell, start, park } = setUp()
  await (await park()).world.close()
  shell("mkdir copy && cp data/s.db copy")
  const copy = await start("copy/s.db")
  await expectHeld(copy)
  await copy.begin("later")
  await copy.resume()
  expect(await copy.result()).toEqual(Exit.succeed("pay"))
  await copy.world.close()
  expect(await (await start("copy/s.db")).rests("later")).toMatchObject({ status: "suspended" })
  await pay(await start())
})

it("the mark is ahead of an earlier copy as soon as a payment has begun, with no orderly stop", async () => {
  const { shell, backUp, start, park } = setUp()
  const engine = await park()
  backUp()
  const { entered, release } = engine.steps.hold("pay")
  await engine.signal("go")
  await entered
  // A link keeps the very file that a kill would have left.
  shell("ln data/s.db-mark mark-at-kill")
  release()
  await engine.world.close()
  shell("mv mark-at-kill data/s.db-mark; cat backup/s.db > data/s.db")
  await expectHeld(await start())
})

it("each payment raises the count, however soon it follows another", async () => {
  const { world, begin, result } = await setUp().start("data/s.db", (step) => {
    const pay = step("pay", { tier: "irreversible" })
    return () => [1, 2, 3, 4].reduce((before, amount) => Node.andThen(before, pay(amount)), pay(0))
  })
  const count = async () => (await world.client.databaseFile.findFirstOrThrow()).count
  const before = await count()
  vi.spyOn(performance, "now").mockReturnValue(performance.now())
  onTestFinished(() => void vi.restoreAllMocks())
  await begin()
  await result()
  expect((await count()) - before).toBeGreaterThanOrEqual(5)
})

it.each([
  ["a restart", "true"],
  ["a rename of the directory", "mv data other", "other/s.db"],
  ["a move of its files", "mkdir other && mv data/* other", "other/s.db"],
  ["a rename of the database's file", "mv data/s.db data/t.db", "data/t.db"],
  ["another path to the directory", "ln -s data other", "other/s.db"],
  ["new permissions and times", "chmod -R g+r data && touch data/*"],
  ["a power cut that left the mark empty", ": > data/s.db-mark"]
])("%s holds nothing", async (_, change, file?) => {
  const { shell, start, park } = setUp()
  await (await park()).world.close()
  shell(change)
  await pay(await start(file))
})

it("a resume of a restored run leaves the hold that a person had put on it", async () => {
  const { shell, start, park } = setUp()
  const engine = await park()
  await engine.run(engine.control.quarantine("run", { ...operator, reason: "Fraud" }))
  await engine.world.close()
  shell("cp -a data backup")
  const { world, run, control, resume } = await start("backup/s.db")
  expect(await run(control.previewResume("run"))).toMatchObject({ outcome: "quarantined", cause: "operator" })
  await resume()
  expect(await world.quarantines("run")).toMatchObject([{ cause: "operator" }])
})

it("restored queue items wait: a run's for its resume, and the others until they are released or dropped", async () => {
  const { shell, start } = setUp()
  const Jobs = DurableQueue.make({ name: "jobs", payload: {}, success: Schema.String, idempotencyKey: () => "job" })
  const handled = []
  const note = (name) => Effect.sync(() => (handled.push(name), name))
  const inQueue = (name, use) => Effect.flatMap(PersistedQueue.make({ name, schema: Schema.String }), use)
  const taker = (name) => Layer.effectDiscard(Effect.forkScoped(inQueue(name, (queue) => queue.take(note))))
  const code =
    (...workers) =>
    (step) => [flowOf(step("queue", {}, DurableQueue.process(Jobs, {}))), ...workers]

  const first = await start("data/s.db", code())
  await first.begin()
  await first.rests("run")
  for (const name of ["mail", "sms"]) await first.run(inQueue(name, (queue) => queue.offer(name)))
  await first.world.close()
  shell("cp -a data backup")

  const workers = [DurableQueue.worker(Jobs, () => note("job")), taker("mail"), taker("sms")]
  const { world, run, control, resume, result } = await start("backup/s.db", code(...workers))
  const states = async () =>
    (await world.client.queueItem.findMany({ orderBy: { no: "asc" } })).map(({ state }) => state)
  await expect.poll(states).toEqual(["held", "held", "held"])
  await resume()
  expect([await result(), handled]).toEqual([Exit.succeed("job"), ["job"]])
  expect(await run(control.decideRestoredItems("drop", "sms", operator))).toBe(1)
  expect(await run(control.decideRestoredItems("release", undefined, operator))).toBe(1)
  await expect.poll(states).toEqual(["completed", "completed", "failed"])
  expect(handled).toEqual(["job", "mail"])
})
