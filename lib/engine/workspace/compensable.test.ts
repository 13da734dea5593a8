import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import * as fs from "node:fs"
import { describe, expect, it, vi } from "vitest"
import { Action, DurableDeferred, RetryPolicy } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Engine } from "../index.ts"
import { operator } from "../test-support/world.ts"
import { append, flowOf, hard, inTurn, listing, look, step, worldOnDisk } from "./test-support/steps.ts"

const retryPolicy = RetryPolicy.make({ initialMs: 60_000, factor: 1, maxMs: 60_000, maxAttempts: 2, jitterRatio: 0 })
const Go = DurableDeferred.make("go")
const go = DurableDeferred.succeed(Go, {
  token: DurableDeferred.tokenFromExecutionId(Go, { flow: { _tag: "flow" }, executionId: "run" }),
  value: undefined
})
const Look = step("look", look, { tier: "sealed" })

/** Hangs the first time, once it has said so. */
const hangOnce = () => {
  const hung = Latch.makeUnsafe(false)
  return { hung: hung.await, hang: inTurn(Effect.andThen(hung.open, Effect.never), Effect.void) }
}

const nested = <R>(name: string, execute: Effect.Effect<void, never, R>) =>
  Action.make({ name, tier: "compensable", execute })

describe("a compensable step", () => {
  it("begins a retry from its pre-image, across a restart, and keeps what a sibling wrote during the backoff", async () => {
    const world = await worldOnDisk()
    const flaky = step("flaky", Effect.andThen(append("log", "flaky "), inTurn(Effect.fail("no"), Effect.void)), {
      retryPolicy
    })
    const sibling = step("sibling", append("log", "sibling "))
    const flow = flowOf(Node.andThen(Node.all({ a: flaky.node, b: sibling.node }), Look.node), flaky, sibling, Look)
    const first = await world.start(flow.layer)
    await first.run(flow.start())
    expect(await first.rests("run")).toMatchObject({ waitReason: "retry" })
    await first.crash()
    await world.advance("1 minute")
    expect(await (await world.start(flow.layer)).run(flow.result())).toEqual({ log: "sibling flaky " })
    const attempts = [...(await world.history("run")).steps.values()][0]!.attempts
    expect(attempts.map(({ data }) => data.snapshot)).toEqual([expect.any(String), expect.any(String)])
  })

  it("is undone after a crash before any other step writes, whichever comes first", async () => {
    const world = await worldOnDisk()
    const { hung, hang } = hangOnce()
    const cutOff = step("cutOff", Effect.andThen(append("log", "cutOff "), hang))
    const sibling = step("sibling", append("log", "sibling "))
    const ordered = (priority: number) =>
      flowOf(
        Node.andThen(Node.all({ a: Node.priority(cutOff.node, priority), b: sibling.node }), Look.node),
        cutOff,
        sibling,
        Look
      )
    const first = await world.start(ordered(1).layer)
    await first.run(Effect.andThen(ordered(1).start(), hung))
    await first.crash()
    expect(listing(world.workspaces()[0]!)).toEqual({ log: "cutOff " })
    expect(await (await world.start(ordered(-1).layer)).run(ordered(-1).result())).toEqual({ log: "sibling cutOff " })
  })

  it("leaves the files of a disjoint sibling that finished beside it when it is undone after a crash", async () => {
    const world = await worldOnDisk()
    const { hung, hang } = hangOnce()
    const a = step("a", Effect.andThen(append("out/a", "a"), hang), { fileBoundary: hard("out/a") })
    const b = step("b", Effect.andThen(hung, append("out/b", "b")), { fileBoundary: hard("out/b") })
    const flow = flowOf(Node.andThen(Node.all({ a: a.node, b: b.node }), Look.node), a, b, Look)
    const first = await world.start(flow.layer)
    await first.run(flow.start())
    await first.until(() => world.client.entry.count({ where: { kind: "outcome" } }))
    await first.crash()
    expect(await (await world.start(flow.layer)).run(flow.result())).toEqual({
      "out/": null,
      "out/a": "a",
      "out/b": "b"
    })
  })

  it("is undone each time that its interruptRetryPolicy runs it again", async () => {
    const interrupt = Effect.fail(new Action.InfraInterrupt({}))
    const body = Effect.andThen(append("log", "x"), inTurn(interrupt, interrupt, look))
    const flaky = step("flaky", body, { interruptRetryPolicy: Schedule.recurs(2) })
    const flow = flowOf(flaky.node, flaky)
    expect(await (await (await worldOnDisk()).start(flow.layer)).run(flow.result())).toEqual({ log: "x" })
  })

  it("is undone when it loses a race", async () => {
    const { hung, hang } = hangOnce()
    const loser = step("loser", Effect.andThen(append("half", "done"), hang))
    const winner = step("winner", hung, { tier: "sealed" })
    const flow = flowOf(Node.andThen(Node.race({ a: loser.node, b: winner.node }), Look.node), loser, winner, Look)
    expect(await (await (await worldOnDisk()).start(flow.layer)).run(flow.result())).toEqual({})
  })

  it("is undone when it loses a race while it is suspended", async () => {
    const loser = step(
      "loser",
      Effect.andThen(append("half", "done"), DurableDeferred.await(DurableDeferred.make("never")))
    )
    const winner = step("winner", DurableDeferred.await(Go), { tier: "sealed" })
    const flow = flowOf(Node.andThen(Node.race({ a: loser.node, b: winner.node }), Look.node), loser, winner, Look)
    const engine = await (await worldOnDisk()).start(flow.layer)
    await engine.run(flow.start())
    await engine.rests("run")
    expect(await engine.run(Effect.andThen(go, flow.result()))).toEqual({})
  })

  it.each(["running", "suspended"])("is undone when its run is cancelled while it is %s", async (state) => {
    const world = await worldOnDisk()
    const { hung, hang } = hangOnce()
    const done = step("done", append("kept", "yes"))
    const open = step(
      "open",
      Effect.andThen(append("half", "done"), state === "running" ? hang : DurableDeferred.await(Go))
    )
    const flow = flowOf(Node.andThen(done.node, open.node), done, open)
    const engine = await world.start(flow.layer)
    await engine.run(flow.start())
    await (state === "running" ? engine.run(hung) : engine.rests("run"))
    await engine.run(engine.control.cancel("run", operator))
    await engine.reaches("run", "cancelled")
    await vi.waitFor(() => expect(world.snapshotFolders()).toEqual([]), 30_000)
    expect(listing(world.workspaces()[0]!)).toEqual({ kept: "yes" })
  })

  it.each([
    ["keeps its writes when it is entered again", Effect.void, { mine: "xx", theirs: "y" }],
    ["loses the writes of every entry, and only those, when it then fails", Effect.fail("no"), { theirs: "y" }]
  ])("that has suspended %s", async (_, ending, files) => {
    const world = await worldOnDisk()
    const waits = step("waits", Effect.all([append("mine", "x"), DurableDeferred.await(Go), ending], { discard: true }))
    const sibling = step("sibling", append("theirs", "y"))
    const flow = flowOf(Node.all({ a: waits.node, b: sibling.node }), waits, sibling)
    const first = await world.start(flow.layer)
    await first.run(flow.start())
    await first.rests("run")
    await first.crash()
    await (await world.start(flow.layer)).exit(Effect.andThen(go, flow.result()))
    expect(listing(world.workspaces()[0]!)).toEqual(files)
  })

  it("keeps what its recorded nested steps wrote when it is taken up after a crash", async () => {
    const world = await worldOnDisk()
    const { hung, hang } = hangOnce()
    const inner = Effect.all([nested("x", append("inner", "x")), nested("y", append("inner", "y"))], { concurrency: 2 })
    const outer = step("outer", Effect.andThen(Effect.all([append("outer", "o"), inner, hang]), look))
    const flow = flowOf(outer.node, outer)
    const first = await world.start(flow.layer)
    await first.run(Effect.andThen(flow.start(), hung))
    await first.crash()
    expect(await (await world.start(flow.layer)).run(flow.result())).toEqual({
      outer: "o",
      inner: expect.stringMatching(/^(xy|yx)$/)
    })
  })

  it("is undone with the rest of its block when Action.retry goes round again", async () => {
    const check = Action.make({
      name: "check",
      error: Schema.Any,
      success: Schema.Any,
      execute: inTurn(Effect.fail("no"), look)
    })
    const block = Effect.andThen(Effect.all([nested("a", append("log", "a")), nested("b", append("log", "b"))]), check)
    const outer = step(
      "outer",
      Effect.andThen(nested("first", append("log", "0")), Action.retry(block, { times: 1 })),
      { tier: "sealed" }
    )
    const flow = flowOf(outer.node, outer)
    expect(await (await (await worldOnDisk()).start(flow.layer)).run(flow.result())).toEqual({ log: "0ab" })
  })
})

describe("a damaged pre-image", () => {
  const damaged = async () => {
    const world = await worldOnDisk()
    const { hung, hang } = hangOnce()
    const write = step("write", Effect.andThen(Effect.andThen(append("log", "x"), hang), look))
    const flow = flowOf(write.node, write)
    const first = await world.start(flow.layer)
    await first.run(Effect.andThen(flow.start(), hung))
    await first.crash()
    const folder = world.snapshotFolders()[0]!
    fs.renameSync(folder, `${world.directory}/backup`)
    const engine = await world.start(flow.layer)
    await engine.reaches("run", "quarantined")
    expect(await world.quarantines("run")).toMatchObject([{ cause: "evidence_corrupt", steps: [{ action: "write" }] }])
    const resume = () => engine.exit(Effect.andThen(engine.control.resume("run", operator), flow.result()))
    return { world, resume, putBack: () => fs.renameSync(`${world.directory}/backup`, folder) }
  }

  it("quarantines the run, and a resume fails the step without running it", async () => {
    const { world, resume } = await damaged()
    const exit = await resume()
    expect(Exit.isFailure(exit) && Cause.squash(exit.cause)).toBeInstanceOf(Engine.AttemptEvidenceQuarantined)
    expect(listing(world.workspaces()[0]!)).toEqual({ log: "x" })
  })

  it("lets the step go on if it has been put back before the resume", async () => {
    const { resume, putBack } = await damaged()
    putBack()
    expect(await resume()).toEqual(Exit.succeed({ log: "x" }))
  })
})
