import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { Action, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Workspace } from "../index.ts"
import { operator } from "../test-support/world.ts"
import { append, flowOf, listing, step, worldOnDisk } from "./test-support/steps.ts"

const Where = step("where", Workspace.directory, { tier: "sealed" })
const Save = Action.make("save", { payload: { directory: Schema.String, name: Schema.String } })
const saving = (around: (write: Effect.Effect<void>) => Effect.Effect<void>) => ({
  layer: Save.toLayer(({ directory, name }) => around(Effect.sync(() => writeFileSync(join(directory, name), "kept"))))
})

it("keeps the file of a step that was handed the workspace's path when a step beside it is undone", async () => {
  const [hasBegun, hasSaved] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const attempt = Effect.all([append("draft", "x"), hasBegun.open, hasSaved.await, Effect.fail("no")])
  const Draft = step("draft", attempt)
  // With no turn of its own it would write between the draft's snapshot and its undo. The draft cannot wait for that
  // write once the two take turns, so it is let go by the write or by a third step, whichever is first.
  const Release = step("release", Effect.andThen(hasBegun.await, Effect.andThen(Effect.yieldNow, hasSaved.open)), {
    tier: "sealed"
  })
  const Begun = step("begun", hasBegun.await, { tier: "sealed" })
  const body = Node.bindPlanned(Where.node, (directory) =>
    Node.andThen(
      Node.succeed(directory),
      Node.andThen(
        WaitFor.action.call({ name: "go" }),
        Node.all({
          draft: Node.catch(Draft.node, { onFailure: () => Node.succeed(null) }),
          save: Node.andThen(
            Begun.node,
            Node.all({ save: Save.call({ directory, name: "receipt" }), release: Release.node })
          )
        })
      )
    )
  )
  const flow = flowOf(
    body,
    Where,
    Draft,
    Begun,
    Release,
    saving((write) => write)
  )
  const world = await worldOnDisk()
  const engine = await world.start(flow.layer)
  await engine.run(flow.start())
  await engine.rests("run")
  await engine.run(engine.control.signal("run", "go", null, operator))
  await engine.run(flow.result())
  expect(listing(world.workspaces()[0]!)).toEqual({ receipt: "kept" })
})

it("lets steps that were handed the path run side by side when nothing can be undone", async () => {
  const bothBegan = Latch.makeUnsafe()
  let begun = 0
  const meet = Effect.suspend(() => (++begun === 2 ? Effect.asVoid(bothBegan.open) : bothBegan.await))
  const body = Node.bindPlanned(Where.node, (directory) =>
    Node.all({ a: Save.call({ directory, name: "a" }), b: Save.call({ directory, name: "b" }) })
  )
  const flow = flowOf(
    body,
    Where,
    saving((write) => Effect.andThen(meet, write))
  )
  const world = await worldOnDisk()
  await (await world.start(flow.layer)).run(flow.result())
  expect(listing(world.workspaces()[0]!)).toEqual({ a: "kept", b: "kept" })
})
