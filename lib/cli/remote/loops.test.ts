import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter, RetryPolicy } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { listLoopItems } from "./listItems.ts"
import { listRuns } from "./listRuns.ts"
import { showRun } from "./showRun.ts"
import { watchRun } from "./watch.ts"

class Bounced extends Schema.TaggedError()("Bounced", { message: Schema.String }) {}
const Send = Action.make("send", { payload: { to: Schema.String }, error: Bounced })
const body = () =>
  Node.steps()
    .step("mails", () => Node.forEach(["ada", "bob", "cy"], (to) => Send.call({ to }), { onError: "collect" }))
    .return(() => null)

test("a run is shown with its loop's counts and failed items", async () => {
  const flows = Layer.merge(
    Send.implement(async ({ to }) => {
      if (to === "bob") throw new Bounced({ message: "No such mailbox" })
    }),
    Interpreter.layer(Flow.make("mail", { payload: {}, success: Schema.Null, body }))
  )
  const { command, run } = await serveCommands({ flows })
  const { stdout } = await command(showRun, { id: (await run("mail", {}, "completed")).id })
  expect(stdout).toMatch(/mails: forEach +2 of 3 done, 1 failed/)
  expect(stdout).toMatch(/mails: send +for each item/)
  expect(stdout).toMatch(/item 1 +send +No such mailbox/)
})

class Declined extends Schema.TaggedError()("Declined", { reason: Schema.String }) {}
const Charge = Action.make("charge", {
  payload: { no: Schema.Int },
  success: Schema.Struct({ receipt: Schema.String }),
  error: Declined,
  tier: "irreversible",
  idempotencyKey: ({ no }) => String(no),
  retryPolicy: RetryPolicy.make({ initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 1 })
})

test("every failed item is listed in order, on one line that says if it may have taken effect", async () => {
  let beginLast
  const lastHasBegun = new Promise((resolve) => (beginLast = resolve))
  const charge = Charge.implement(async ({ no }) => {
    if (no === 22) beginLast()
    if (no === 0) await lastHasBegun.then(() => Promise.reject(new Error("read ECONNRESET")))
    if (no > 2) throw new Declined({ reason: "Over the\nlimit" })
    return { receipt: no === 1 ? 1 : "R" }
  })
  const numbers = Array.from({ length: 23 }, (_, no) => no)
  const Batch = Flow.make("batch", {
    payload: {},
    success: Schema.Unknown,
    body: () =>
      Node.steps()
        .step("charges", () => Node.forEach(numbers, (no) => Charge.call({ no }), { onError: "collect" }))
        .return(({ charges }) => charges)
  })
  const { command, run } = await serveCommands({ flows: Layer.merge(charge, Interpreter.layer(Batch)) })
  const { id } = await run("batch", {}, "completed")
  const doubt = 'The action "charge" may have taken effect, though it threw: read ECONNRESET'
  const counts = { total: 23, done: 1, failed: 22 }

  const { result, loops } = JSON.parse((await command(showRun, { id, json: true })).stdout)
  expect(loops).toMatchObject([{ counts }])
  expect(result.slice(0, 4)).toMatchObject([
    { error: { mayHaveTakenEffect: true }, message: doubt },
    { error: { mayHaveTakenEffect: true }, message: expect.stringMatching(/^.*receipt.*$/) },
    { ok: true },
    { message: "Declined (reason: Over the limit)" }
  ])
  expect((await command(showRun, { id })).stdout).toMatch(/forEach\n +item 0 .*\n +item 1 [^]*and 2 more.*runs items/)
  expect((await command(watchRun, { id })).stderr).toContain("completed (charges: forEach, 1 of 23 done, 22 failed)")

  const failed = await command(listLoopItems, { id, state: "failed", loop: "charges", json: true })
  expect(JSON.parse(failed.stdout).loops[0].items.map(({ index }) => index)).toEqual(numbers.toSpliced(2, 1))
  const { stdout } = await command(listLoopItems, { id })
  expect(stdout).toContain(doubt)
  expect(stdout).toMatch(/\n2 +done/)
  expect((await command(listLoopItems, { id, loop: "other" })).stderr).toContain('no loop at "other"')
})

test("a failure is one line with its message, in a list and in a status", async () => {
  const failing = (name, node) => Interpreter.layer(Flow.make(name, { payload: {}, error: Schema.String, body: node }))
  const flows = Layer.merge(
    failing("text", () => Node.fail("No\npaper")),
    failing("bug", () => Node.map(Node.succeed(null), (order) => order.total))
  )
  const { command, run } = await serveCommands({ flows })
  const { id } = await run("text", {}, "failed")
  await run("bug", {}, "failed")
  expect((await command(listRuns)).stdout).toMatch(/TypeError: Cannot read[^]*No paper/)
  expect((await command(watchRun, { id })).stderr).toContain("failed, No paper")
})
