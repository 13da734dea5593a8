import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, HumanTask, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { id, launch, signalled, step } from "../../conformance/test-support/stage.ts"

const Due = Schema.Struct({ on: Schema.Date })
const Await = Action.make("await", { payload: {}, success: Due })
const awaiting = Await.toLayer(() => DurableDeferred.await(DurableDeferred.make("WaitFor/due", { success: Due })))

describe.each([
  ["a plan", HumanTask.decode(Due)(signalled("due"))],
  ["an action", Await.call({})]
])("a signal sent by token that %s cannot decode", (_, wait) => {
  it.each(["before", "after"])("is set aside if it comes %s the wait has opened", async (when) => {
    const plan = Node.map(Node.andThen(step("slow"), wait), ({ on }) => on.toJSON().slice(0, 10))
    const run = await launch(plan, {}, awaiting)
    const due = WaitFor.deferred("due")
    const token = DurableDeferred.tokenFromExecutionId(due, { flow: run.flow, executionId: id })
    if (when === "after") {
      run.release("slow")
      await run.rests()
    }
    await run.engine.run(DurableDeferred.succeed(due, { token, value: { on: "03/04/2027" } }))
    run.release("slow")
    await run.waitsWhen((waits) => waits.some(({ detail }) => JSON.stringify(detail).includes("a date that exists")))
    await run.rests()
    await run.restart()
    await run.signal("due", { on: "2027-03-04" })
    expect(await run.result()).toEqual({ value: "2027-03-04" })
    expect(await run.world.client.wait.count({ where: { exit: { contains: "03/04/2027" } } })).toBe(1)
  })
})
