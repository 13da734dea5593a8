/** A program whose one step writes a file and asks a queue. Given `step` or `worker`, it is killed in the middle of that. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { appendFileSync, readFileSync } from "node:fs"
import { Action, DurableQueue, Flow, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { Engine, Workspace } from "../../index.ts"

const [database, victim] = process.argv.slice(2)
const dieIn = (place: string) => victim === place && process.kill(process.pid, "SIGKILL")

const text = { payload: { text: Schema.String }, success: Schema.String }
const Shout = DurableQueue.make({ name: "shout", ...text, idempotencyKey: ({ text }) => text })
const Write = Action.make("write", { ...text, tier: "compensable" })
const Ask = Action.make("ask", text)
const Both = Flow.make("both", {
  ...text,
  body: (payload) => Node.bindPlanned(Write.call(payload), (written) => Ask.call({ text: written }))
})

const write = Effect.fnUntraced(function* ({ text }: { readonly text: string }) {
  const path = `${yield* Workspace.directory}/log`
  appendFileSync(path, text)
  dieIn("step")
  return readFileSync(path, "utf8")
})

const layer = Layer.mergeAll(
  Write.toLayer(write),
  Ask.toLayer((payload) => DurableQueue.process(Shout, payload)),
  DurableQueue.worker(Shout, ({ text }) => Effect.sync(() => (dieIn("worker"), text.toUpperCase()))),
  Interpreter.layer(Both)
).pipe(Layer.provideMerge(Engine.layer({ database: database! })))

console.log(await Effect.runPromise(Effect.provide(Both.execute({ text: "once" }, { executionId: "run" }), layer)))
