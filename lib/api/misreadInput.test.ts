import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, DurableDeferred, Flow, HumanTask, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { serve } from "./test-support/serve.ts"

const Due = Schema.Struct({ on: Schema.Date, note: Schema.optional(Schema.String) })
const flow = (name, body, payload = {}) =>
  Flow.make(name, { payload, success: Schema.Any, error: Schema.Unknown, body })
const dayOf = Node.map(({ on }) => on.toJSON().slice(0, 10))
const schema = { type: "object", properties: { on: { type: "string", format: "date" } } }
const Await = Action.make("Await", { payload: {}, success: Due })
const contradiction = { readSet: [], writeSet: ["dist/**"], removes: ["dist/old.js"], boundaryMode: "hard" }
const Build = Action.make("Build", { payload: {}, fileBoundary: contradiction })
const BuildInline = Action.make("BuildInline", { payload: {} })

const Book = flow("Book", () => Node.succeed("booked"), Due)
const flows = Layer.mergeAll(
  Await.toLayer(() => DurableDeferred.await(DurableDeferred.make("WaitFor/due", { success: Due }))),
  Build.toLayer(() => Effect.void),
  BuildInline.toLayer(() => Action.make({ name: "inline", metadata: contradiction, execute: Effect.void })),
  ...[
    Book,
    flow("Ask", () => HumanTask.action.call({ name: "due", kind: "json", prompt: "When?", schema })),
    flow("Signal", () => WaitFor.action.call({ name: "due" }).pipe(HumanTask.decode(Due), dayOf)),
    flow("Later", () =>
      Node.race({ due: WaitFor.action.call({ name: "due" }), never: WaitFor.action.call({ name: "never" }) }).pipe(
        (race) => Node.andThen(WaitFor.action.call({ name: "first" }), race),
        HumanTask.decode(Due),
        dayOf
      )
    ),
    flow("Deferred", () => dayOf(Await.call({}))),
    flow("Build", () => Build.call({})),
    flow("BuildInline", () => BuildInline.call({}))
  ].map((each) => Interpreter.layer(each))
)

test("a payload or an answer that would be guessed at is refused with its field", async () => {
  const { api, run } = await serve({ flows })
  const payload = { on: "2027-02-30" }
  await expect(api.startRun({ flow: "Book", payload })).rejects.toMatchObject({ code: "payload_invalid" })
  expect((await api.previewPlan("Book", { payload })).problems).toMatchObject([{ path: ["on"] }])
  await expect(api.flow(Book).start({ on: new Date(), Note: "a" })).rejects.toThrow('Did you mean "note"?')

  const { waits } = await run("Ask", {}, "suspended")
  await expect(api.answer(waits[0].taskId, { on: "next Friday" })).rejects.toThrow("on: Must be a date that exists")
})

const [unfit, fit] = [{ on: "03/04/2027" }, { on: "2027-03-04", sender: "bank" }]

test.each(["Signal", "Later"])(
  "the flow %s refuses an unfit signal with its field, and takes the next",
  async (name) => {
    const { api, run, reaches } = await serve({ flows })
    const { id } = await run(name, {}, "suspended")
    const refusal = { status: 422, code: "signal_invalid", message: expect.stringMatching(/a date that exists.*"on"/s) }
    await expect(api.signal(id, "due", unfit)).rejects.toMatchObject(refusal)
    await api.signal(id, "first", unfit)
    await api.signal(id, "due", fit)
    expect((await reaches(id, "completed")).result).toBe("2027-03-04")
  }
)

test("what 0.1.0 accepted is not refused on replay", async () => {
  const { api, run, reaches, database } = await serve({ flows })
  const acceptedEarlier = async (name, value) => {
    const { id } = await run(name, {}, "suspended")
    await api.quarantine(id, "Until the upgrade")
    await database.entry.updateMany({ where: { seq: 0 }, data: { data: JSON.stringify({ flow: name }) } })
    const data = { state: "done", exit: JSON.stringify({ _tag: "Success", value }), settledAt: 1, settledRank: 1 }
    await database.wait.updateMany({ where: { state: "open" }, data })
    await api.resume(id)
    return (await reaches(id, "completed")).result
  }
  expect(await acceptedEarlier("Ask", { on: "next Friday" })).toEqual({ on: "next Friday" })
  expect(await acceptedEarlier("Signal", { on: "2027-02-30" })).toBe("2027-03-02")
  expect(await acceptedEarlier("Deferred", { on: "2027-02-30" })).toBe("2027-03-02")
})

test.each(["Build", "BuildInline"])("the step %s may not both write and remove a path", async (name) => {
  const { error } = await (await serve({ flows })).run(name, {}, "failed")
  expect(error.message).toContain('"dist/old.js" is written by "dist/**" and removed by "dist/old.js"')
})
