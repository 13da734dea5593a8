import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test, vi } from "vitest"
import { Action, Flow, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { showRun } from "./showRun.ts"
import { skipUndo } from "./undos.ts"

class Closed extends Schema.TaggedError()("Closed", { message: Schema.String }) {}
const Book = Action.make("book", { payload: {} })
const Release = Action.make("release", { payload: {}, error: Closed })
const body = () =>
  Node.andThen(
    Node.undo(Book.call({}), () => Release.call({})),
    Node.fail("No seats")
  )

test("a failed undo is shown, and is skipped only by its name", async () => {
  const flows = Layer.mergeAll(
    Book.implement(async () => {}),
    Release.implement(async () => Promise.reject(new Closed({ message: "The desk is closed" }))),
    Interpreter.layer(Flow.make("trip", { payload: {}, success: Schema.Never, error: Schema.String, body }))
  )
  const { command, run } = await serveCommands({ flows })
  const { id } = await run("trip", {}, "quarantined")
  const show = async () => (await command(showRun, { id })).stdout
  expect(await show()).toMatch(/release +undoes book +failed/)

  const mistaken = await command(skipUndo, { id, step: "pay", note: "By phone" })
  expect(mistaken.stderr).toContain("Nothing was done")
  expect(await command(skipUndo, { id, step: "book", note: "By phone" })).toMatchObject({ code: 0 })
  await vi.waitFor(async () => expect(await show()).toMatch(/release +undoes book +skipped by/), 10_000)
})
