import * as Schema from "effect/Schema"
import { Flow } from "../lib/flow/index.ts"
import { Node } from "../lib/plan/index.ts"

/** A flow whose plan has as many nodes as its payload says, with all its steps side by side. */
export const wideFlow = <R>(step: (index: number) => Node.Node<unknown, never, R>) =>
  Flow.make("wide", {
    payload: { nodes: Schema.Int },
    success: Schema.Int,
    body: ({ nodes }) => {
      // The root, the map and the `all` are nodes too.
      const members = Array.from({ length: nodes - 3 }, (_, index) => [index, step(index)] as const)
      return Node.map(Node.all(Object.fromEntries(members)), (results) => Object.keys(results).length)
    }
  })
