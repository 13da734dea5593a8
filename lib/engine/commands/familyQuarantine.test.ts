import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as PersistedQueue from "effect/persistence/PersistedQueue"
import * as Schema from "effect/Schema"
import { describe, expect, it, vi } from "vitest"
import { DurableQueue, Flow, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { isPostgres } from "../../store/database/dialect.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator, type Running, type World } from "../test-support/world.ts"

const wait = WaitFor.action.call({ name: "go" })
const Mail = DurableQueue.make({ name: "mail", payload: { to: Schema.String }, idempotencyKey: ({ to }) => to })
const start = (flow: ReturnType<typeof flowOf>, executionId: string) => flow.execute({}, { executionId, discard: true })

const commandsOf = ({ run, control }: Running) => ({
  quarantine: (id: string, reason = "Checking") => run(control.quarantine(id, { ...operator, reason })),
  resume: (id: string) => run(control.resume(id, operator)),
  cancel: (id: string) => run(control.cancel(id, operator)),
  signal: (id: string) => run(control.signal(id, "go", null, operator))
})

/** What holds each of these runs: its causes, with the run that an `ancestor` names. */
const holdsOf = (world: World, ...ids: ReadonlyArray<string>) =>
  Promise.all(ids.map(async (id) => (await world.quarantines(id)).map(({ cause, through }) => through ?? cause).join()))

describe("the queue items of a quarantined run", () => {
  const mailing = (count: number) => {
    const steps = makeSteps()
    const send = (to: string) => DurableQueue.process(Mail, { to })
    const addresses = Array.from({ length: count }, (_, at) => `held-${at}`)
    const many = steps.step("many", {}, Effect.forEach(addresses, send, { concurrency: "unbounded" }))
    const one = steps.step("one", {}, send("other"))
    const child = flowOf(() => many(), "child")
    const flows = { child, parent: flowOf(() => child.child({}), "parent"), other: flowOf(() => one(), "other") }
    const sent: Array<string> = []
    const worker = DurableQueue.worker(Mail, ({ to }) => Effect.sync(() => void sent.push(to)), { concurrency: 4 })
    const layer = steps.layer(...Object.values(flows))
    return { ...flows, addresses, sent, layer, withWorker: Layer.merge(layer, worker) }
  }

  const holds = {
    "an operator holds its parent": ["parent", (_: World, engine: Running) => commandsOf(engine).quarantine("run")],
    "plain SQL holds it, and its items name no run": [
      "child",
      async ({ client, runRow }: World) => {
        const { no: runNo } = await runRow("run")
        await client.quarantine.create({ data: { runNo, cause: "crash_loop", detail: `{"message":""}`, at: 0 } })
        await client.run.updateMany({ data: { status: "quarantined" } })
        await client.queueItem.updateMany({ data: { runNo: null } })
      }
    ]
  } as const

  it.each(Object.entries(holds))("wait through a kill, and delay no other, while %s", async (_, [root, hold]) => {
    const [world, code] = [await makeWorld(), mailing(24)]
    const first = await world.start(code.layer)
    await first.run(start(code[root], "run"))
    await first.until(async () => (await world.client.run.count({ where: { waitReason: "queue" } })) > 0)
    await first.rests("run")
    await hold(world, first)
    await first.crash()

    const engine = await world.start(code.withWorker)
    await engine.run(start(code.other, "other"))
    await engine.reaches("other", "completed")
    expect(code.sent).toEqual(["other"])
    await commandsOf(engine).resume("run")
    await engine.reaches("run", "completed")
    expect(code.sent.slice(1).toSorted()).toEqual(code.addresses.toSorted())
  })

  it("are not claimed once the quarantine is acknowledged, by any worker", async () => {
    const [world, code] = [await makeWorld(), mailing(24)]
    const engine = await world.start(code.withWorker)
    const other = isPostgres(world.client) ? await world.start(code.withWorker) : engine
    const claimed = () => world.client.queueItem.count({ where: { attempts: { gt: 0 } } })
    await engine.run(start(code.parent, "run"))
    await engine.until(() => code.sent.length > 0)
    await commandsOf(other).quarantine("run")
    const before = await claimed()
    await engine.run(start(code.other, "other"))
    await engine.reaches("other", "completed")
    expect([before < 24, await claimed()]).toEqual([true, before + 1])
    await commandsOf(engine).resume("run")
    await engine.reaches("run", "completed")
    expect(code.sent).toHaveLength(25)
  })

  it("are dropped by a cancel", async () => {
    const [world, code] = [await makeWorld(), mailing(3)]
    const first = await world.start(code.layer)
    await first.run(start(code.child, "run"))
    await first.rests("run")
    await commandsOf(first).quarantine("run")
    await first.stop()
    const engine = await world.start(code.withWorker)
    await engine.run(start(code.other, "other"))
    await engine.reaches("other", "completed")
    await commandsOf(engine).cancel("run")
    const unfinished = () => world.client.queueItem.count({ where: { state: { not: "completed" } } })
    await vi.waitUntil(async () => (await unfinished()) === 0, 30_000)
    expect(code.sent).toEqual(["other"])
  })

  it("include those that a descendant which has ended put in a plain queue", async () => {
    const [world, steps] = [await makeWorld(), makeSteps()]
    const queue = PersistedQueue.make({ name: "plain", schema: Schema.String })
    const offering = (text: string) => Effect.flatMap(queue, ({ offer }) => offer(text))
    const take = Effect.flatMap(queue, (items) => items.take(Effect.succeed))
    const offer = steps.step("offer", {}, offering("the child's"))
    const child = flowOf(() => offer(), "child")
    const parent = flowOf(() => Node.andThen(child.child({}), wait))
    const engine = await world.start(steps.layer(parent))
    await engine.run(start(parent, "run"))
    await engine.until(async () => (await world.runRow("run")).waitReason === "event")
    await commandsOf(engine).quarantine("run")
    await engine.run(offering("nobody's"))
    expect(await engine.run(take)).toBe("nobody's")
    await commandsOf(engine).resume("run")
    expect(await engine.run(take)).toBe("the child's")
  })
})

describe("an operator's quarantine", () => {
  /** `top` starts `middle`, which starts `link`, which starts `leaf` and ends. The others wait, and then take a step. */
  const family = async () => {
    const [world, steps] = [await makeWorld(), makeSteps()]
    const waiting = (name: string, first: () => Node.Any = () => Node.succeed(null)) => {
      const last = steps.step(name)
      return flowOf(() => first().pipe(Node.andThen(wait), Node.andThen(last())), name)
    }
    const starting = (flow: ReturnType<typeof flowOf>) => steps.step(`start ${flow._tag}`, {}, start(flow, flow._tag))
    const leaf = waiting("leaf")
    const link = flowOf(starting(leaf), "link")
    const middle = waiting("middle", starting(link))
    const top = waiting("top", starting(middle))
    const layer = steps.layer(top, middle, link, leaf)
    const engine = await world.start(layer)
    await engine.run(start(top, "top"))
    for (const id of ["top", "middle", "link", "leaf"]) await engine.rests(id)
    steps.calls.length = 0
    return { world, steps, layer, engine, ...commandsOf(engine) }
  }

  it("holds every descendant through a kill, and its resume frees them", async () => {
    const { world, steps, layer, engine, quarantine } = await family()
    await quarantine("top", "Fraud?")
    await engine.crash()
    const later = await world.start(layer)
    const { signal, resume } = commandsOf(later)
    for (const id of ["middle", "leaf"]) await signal(id)
    expect(await later.rests("leaf")).toMatchObject({ status: "quarantined" })
    expect(await world.quarantines("leaf")).toEqual([{ cause: "ancestor", message: "Fraud?", through: "top" }])
    await expect(resume("leaf")).rejects.toMatchObject({ code: "held_by_ancestor" })
    expect(steps.calls).toEqual([])

    await resume("top")
    for (const id of ["middle", "leaf"]) await later.reaches(id, "completed")
    expect(steps.calls.toSorted()).toEqual(["leaf", "middle"])
  })

  it.each(["top", "middle"])("is lifted apart from another in the family, when %s was held first", async (first) => {
    const { world, engine, quarantine, resume } = await family()
    const holds = () => holdsOf(world, "top", "middle", "leaf")
    for (const id of first === "top" ? ["top", "middle"] : ["middle", "top"]) await quarantine(id)
    expect(await holds()).toEqual(["operator", "top,operator", "top"])
    await resume("top")
    expect(await holds()).toEqual(["", "operator", "middle"])
    await quarantine("top")
    await resume("middle")
    expect(await holds()).toEqual(["operator", "top", "top"])
    expect(await engine.rests("middle")).toMatchObject({ status: "quarantined" })
    await resume("top")
    for (const id of ["middle", "leaf"]) expect(await engine.rests(id)).toMatchObject({ status: "suspended" })
  })

  it("leaves a cancel to work on one descendant, or on all", async () => {
    const { world, engine, quarantine, cancel } = await family()
    await quarantine("top")
    await cancel("leaf")
    await engine.reaches("leaf", "cancelled")
    expect(await holdsOf(world, "middle")).toEqual(["top"])
    await cancel("top")
    await engine.reaches("middle", "cancelled")
    expect(await world.client.quarantine.count()).toBe(0)
  })

  it("holds a child that a step in flight starts afterwards, and lets that step finish", async () => {
    const [world, steps] = [await makeWorld(), makeSteps()]
    const child = flowOf(steps.step("work"), "child")
    const parent = flowOf(steps.step("spawn", { tier: "irreversible" }, start(child, "child")))
    const gate = steps.hold("spawn")
    const engine = await world.start(steps.layer(parent, child))
    await engine.run(start(parent, "run"))
    await gate.entered
    await commandsOf(engine).quarantine("run")
    gate.release()
    for (const id of ["run", "child"]) expect(await engine.rests(id)).toMatchObject({ status: "quarantined" })
    expect([steps.calls, await holdsOf(world, "run", "child")]).toEqual([["spawn"], ["operator", "run"]])
    await commandsOf(engine).resume("run")
    for (const id of ["run", "child"]) await engine.reaches(id, "completed")
    expect(steps.calls).toEqual(["spawn", "work"])
  })

  it("misses none of a family that is growing on another worker", async () => {
    const [world, steps] = [await makeWorld(), makeSteps()]
    const grown = Latch.makeUnsafe()
    let count = 0
    const grow = Effect.suspend(() => {
      if (++count === 8) grown.openUnsafe()
      return count > 40 ? Effect.void : Effect.andThen(tree.start({}), tree.start({}))
    })
    const spawn = steps.step("spawn", { tier: "irreversible" }, grow)
    const tree = flowOf(() => Node.andThen(spawn(), wait))
    const engine = await world.start(steps.layer(tree))
    const other = isPostgres(world.client) ? await world.start(steps.layer(tree)) : engine
    await engine.run(start(tree, "run"))
    await Effect.runPromise(grown.await)
    await commandsOf(other).quarantine("run")
    await engine.until(async () => (await world.client.run.count({ where: { owner: { not: null } } })) === 0)
    expect(await world.client.run.findMany({ where: { status: { not: "quarantined" } } })).toEqual([])
  })

  it("gives no consent, with its resume, to retry a descendant's failed step", async () => {
    const [world, steps] = [await makeWorld(), makeSteps()]
    const child = flowOf(steps.step("fail", {}, Effect.fail("no")), "child").annotate(Flow.SuspendOnFailure, true)
    const spawn = steps.step("spawn", {}, start(child, "child"))
    const parent = flowOf(() => Node.andThen(spawn(), wait))
    const engine = await world.start(steps.layer(parent, child))
    await engine.run(start(parent, "run"))
    await engine.rests("child")
    await commandsOf(engine).quarantine("run")
    await commandsOf(engine).resume("run")
    expect(await engine.rests("child")).toMatchObject({ status: "suspended", waitReason: "failure" })
    expect(steps.calls).toEqual(["spawn", "fail"])
  })

  it("passes to the runs that outlive a held run which loses its parent's race", async () => {
    const [world, steps] = [await makeWorld(), makeSteps()]
    const leaf = flowOf(() => wait, "leaf")
    const spawn = steps.step("spawn", {}, start(leaf, "leaf"))
    const loser = flowOf(() => Node.andThen(spawn(), wait), "loser")
    const top = flowOf(() => Node.race({ loser: loser.child({}), wait }))
    const engine = await world.start(steps.layer(top, leaf))
    const { quarantine, signal, resume } = commandsOf(engine)
    await engine.run(start(top, "top"))
    await engine.rests("leaf")
    const { id } = await world.client.run.findFirstOrThrow({ where: { flow: "loser" } })
    await quarantine(id)
    await signal("top")
    await engine.reaches(id, "cancelled")
    expect(await holdsOf(world, "leaf")).toEqual(["operator"])
    await resume("leaf")
    expect(await engine.rests("leaf")).toMatchObject({ status: "suspended" })
  })
})
