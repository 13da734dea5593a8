/** The flow of the fleet benchmark: three steps in a row, each of which waits for a service on loopback. */
import { Effect, Layer, Schema } from "effect"
import { get } from "node:http"
import { Action, Flow, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

const Call = Action.make("call", { payload: { url: Schema.String, part: Schema.Number }, success: Schema.Number })

const Calls = Flow.make("calls", {
  payload: { url: Schema.String },
  success: Schema.Number,
  body: ({ url }) =>
    Call.call({ url, part: 1 }).pipe(
      Node.andThen(Call.call({ url, part: 2 })),
      Node.andThen(Call.call({ url, part: 3 }))
    )
})

const call = (url: string) =>
  Effect.callback<number>((resume) => {
    const request = get(url, (response) =>
      response.resume().on("end", () => resume(Effect.succeed(response.statusCode!)))
    )
    request.on("error", (error) => resume(Effect.die(error)))
  })

export default Layer.mergeAll(
  Call.toLayer(({ url }) => call(url)),
  Interpreter.layer(Calls)
)
