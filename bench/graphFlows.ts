/** Plans of a given size in two shapes: one that the graph folds to a count, and one in which every step is drawn. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

const Step = Action.make("step", { payload: { n: Schema.Int } })
const size = { payload: { nodes: Schema.Int } }

const together = (from: number, count: number) =>
  Node.map(
    Node.all(Object.fromEntries(Array.from({ length: count }, (_, n) => [`part ${n}`, Step.call({ n: from + n })]))),
    () => undefined
  )

/** Stages of seven steps, one after another. With its `all`, its map and its place in the order, each is ten nodes. */
const stages = (from: number, count: number): ReturnType<typeof together> => {
  const half = Math.floor(count / 2)
  return half === 0 ? together(7 * from, 7) : Node.andThen(stages(from, half), stages(from + half, count - half))
}

export default Layer.mergeAll(
  Step.toLayer(() => Effect.void),
  Interpreter.layer(Flow.make("wide", { ...size, body: ({ nodes }) => together(0, nodes - 3) })),
  Interpreter.layer(Flow.make("long", { ...size, body: ({ nodes }) => stages(0, nodes / 10) }))
)
