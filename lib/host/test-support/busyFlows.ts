/** Runs that write their workspaces without rest while BUSY is set, and check each time that no write is lost or doubled. */
import { Console, Effect, Layer, Schema } from "effect"
import { appendFileSync, readFileSync } from "node:fs"
import { Action, Flow, Interpreter } from "signalbox"
import { Workspace } from "signalbox/engine"
import { Node } from "signalbox/plan"

const payload = { size: Schema.Int }
const Add = Action.make("Add", { payload, success: Schema.Boolean, tier: "compensable" })

const Fill = Flow.make("Fill", {
  payload,
  success: Schema.Boolean,
  maxRounds: 100_000,
  body: ({ size }) =>
    Node.branch(Add.call({ size }), {
      if: (goesOn) => goesOn,
      then: () => Fill.to({ size: size + 1 }),
      else: () => Flow.done(true)
    })
})

const add = Effect.fnUntraced(function* ({ size }) {
  const path = `${yield* Workspace.directory}/log`
  appendFileSync(path, "x")
  const { length } = readFileSync(path)
  if (length !== size) throw new Error(`The file has ${length} bytes, and should have ${size}`)
  if (size === 3) yield* Console.log("Busy.")
  return process.env.BUSY !== undefined
})

const fillAll = Effect.forEach(
  ["a", "b", "c", "d"],
  // The runs of a backup wait for a resume.
  (executionId) => Effect.exit(Effect.andThen(Fill.resume(executionId), Fill.execute({ size: 1 }, { executionId }))),
  {
    concurrency: "unbounded"
  }
).pipe(Effect.flatMap((exits) => Console.log(`Ended: ${exits.map(({ _tag }) => _tag).join(" ")}`)))

export default Layer.provideMerge(
  Layer.effectDiscard(Effect.forkScoped(fillAll)),
  Layer.merge(Add.toLayer(add), Interpreter.layer(Fill))
)
