import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it, onTestFinished } from "vitest"
import { Action, DurableClock, Flow, Interpreter } from "../flow/index.ts"
import { createTestEngine } from "../testing/index.ts"

it("a loop that sleeps under one name sleeps at each turn, through restarts", async () => {
  const Remind = Action.make("remind", { payload: {} })
  const Dunning = Flow.make("dunning", { payload: {}, body: () => Remind.call({}) })
  const sent: Array<string> = []
  const send = Action.make({
    name: "send",
    tier: "irreversible",
    execute: Effect.sync(() => void sent.push("reminder"))
  })
  const turn = Effect.andThen(DurableClock.sleep({ name: "next reminder", duration: "1 day" }), send)
  const reminding = Remind.toLayer(() => Effect.all([turn, turn, turn], { discard: true }))
  const engine = await createTestEngine(Layer.merge(reminding, Interpreter.layer(Dunning)))
  onTestFinished(() => engine.close())

  const run = await engine.start(Dunning, {})
  for (const days of [1, 2, 3]) {
    await engine.restart()
    await engine.skip("1 day")
    expect(sent).toHaveLength(days)
  }
  await run.result()
})
