/** Flows that show a host's tests what happens inside it. */
import { Console, Effect, Layer, Schema } from "effect"
import { Action, Flow, Interpreter } from "signalbox"

const oneStep = (name: string, run: (text: string) => Effect.Effect<string>) => {
  const shape = { payload: { text: Schema.String }, success: Schema.String }
  const Step = Action.make(`${name}Step`, shape)
  const flow = Flow.make(name, { ...shape, body: (payload) => Step.call(payload) })
  return Layer.mergeAll(
    Step.toLayer(({ text }) => run(text)),
    Interpreter.layer(flow)
  )
}

const download = async (url: string) => (await fetch(url, { cache: "force-cache" })).text()

const strayError = (kind: string) => {
  if (kind === "rejection") void Promise.reject(new Error("a stray rejection"))
  else throw new Error("a stray exception")
}

export default Layer.mergeAll(
  oneStep("Shout", (text) => Effect.succeed(text.toUpperCase())),
  oneStep("Download", (url) => Effect.promise(() => download(url))),
  oneStep("Stray", (kind) => Effect.sync(() => setImmediate(strayError, kind)).pipe(Effect.andThen(Effect.never))),
  Layer.effectDiscard(Effect.addFinalizer(() => Console.log("The flows are closed.")))
)
