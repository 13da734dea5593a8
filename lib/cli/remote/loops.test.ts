import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { showRun } from "./showRun.ts"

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
