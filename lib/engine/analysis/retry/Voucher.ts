/** Finds the pins that are certain to hold on the loaded code, and marks those on which a waived consent rests. */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type { AnyDeclared } from "../../../flow/Action/declared.ts"
import { construct } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import * as Graph from "../../../flow/Graph.ts"
import { resolve } from "../../../plan/template.ts"
import type { IrreversibleAttempt, InheritedKeys, InheritedKey } from "../../../store/inherited.ts"
import { calleeOf, digestOf } from "../adopt/calls.ts"
import { Callers } from "../../runtime/round/inheritedKeys.ts"
import type { KeyFate } from "./model.ts"

type Results = ReadonlyMap<string, Exit.Exit<unknown, unknown>>

/** The plan of a node's child, if it is already known that the child gets this payload. */
const planOfChild = (node: Graph.GraphNode, payloadDigest: string, results: Results) =>
  Effect.gen(function* () {
    const values = new Map<string, unknown>()
    for (const { id } of node.reads) values.set(id, yield* results.get(id) ?? Effect.fail("unknown"))
    const input = resolve(node.input!, (id) => values.get(id))
    if ((yield* digestOf(node, input)) !== payloadDigest) return undefined
    const flow = (node.ast as { readonly flow: unknown }).flow as Flow.Any
    return Graph.build(flow, yield* construct(flow.payloadSchema, input))
  }).pipe(Effect.catchCause(() => Effect.undefined))

const declaresKey = ({ ast }: Graph.GraphNode) =>
  ast._tag === "ActionCall" && (ast.action as AnyDeclared).idempotencyKey !== undefined

export class Voucher {
  /** The keys that are sure to be kept, those that may be, and those that are promised. */
  readonly #sure = new Set<string>()
  readonly #possible = new Set<string>()
  readonly promised = new Set<string>()
  readonly #keyed: ReadonlySet<string>

  /** `repeats` are the deeds that the new run may do again. */
  constructor(repeats: ReadonlyArray<IrreversibleAttempt>) {
    this.#keyed = new Set(repeats.filter(({ keyed, state }) => keyed && state !== "succeeded").map(({ id }) => id))
  }

  keyOf({ id, inside, state }: IrreversibleAttempt): KeyFate {
    if (state === "succeeded") return "new"
    if (this.#sure.has(id)) return "kept"
    return this.#possible.has(inside ?? id) ? "uncertain" : "new"
  }

  /** The pins of `heritage` are at nodes of `graph`, whose known `results` are given. Run it in the flow's services. */
  vouch(heritage: InheritedKeys, graph: Graph.Graph, results: Results): Effect.Effect<InheritedKeys> {
    const byId = new Map(graph.nodes.map((node) => [node.id, node]))
    const pins = Effect.forEach(heritage.pins, (pin) => this.#pin(pin, byId.get(pin.node)!, results))
    return Effect.map(pins, (vouched) => ({
      ...heritage,
      pins: vouched,
      later: heritage.later.map((round) => this.#doubt(round))
    }))
  }

  #pin(pin: InheritedKey, node: Graph.GraphNode, results: Results): Effect.Effect<InheritedKey> {
    return Effect.gen({ self: this }, function* () {
      const { id, heritage } = pin
      if (!heritage) {
        const promised = (this.#keyed.has(id) && declaresKey(node)) || undefined
        for (const keys of [this.#sure, this.#possible, ...(promised ? [this.promised] : [])]) keys.add(id)
        // The node is the same step whatever its input, which may be just what was mended.
        return { ...pin, inputDigest: undefined, promised }
      }
      const graph = yield* planOfChild(node, heritage.payloadDigest, results)
      if (!graph) return { ...pin, heritage: this.#doubt(heritage), promised: undefined }
      const callers = new Callers(graph.nodes.map((other) => [other.id, calleeOf(other)]))
      const placed = heritage.pins.flatMap((inner) => {
        const at = callers.find(inner)
        return at === undefined ? [] : [{ ...inner, node: at }]
      })
      const vouched = yield* this.vouch({ ...heritage, pins: placed }, graph, new Map())
      return { ...pin, heritage: vouched, promised: vouched.pins.some(({ promised }) => promised) || undefined }
    })
  }

  /** Nothing says that the new run comes here with the same payload and plan. */
  #doubt(heritage: InheritedKeys): InheritedKeys {
    const pins = heritage.pins.map((pin) => {
      this.#possible.add(pin.id)
      return { ...pin, heritage: pin.heritage && this.#doubt(pin.heritage), promised: undefined }
    })
    return { ...heritage, pins, later: heritage.later.map((round) => this.#doubt(round)) }
  }
}
