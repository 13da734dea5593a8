/**
 * Finds the steps of a retry that will reuse their idempotency key. Those need no consent, so they are marked as
 * `promised`, and the new run stops if the key would change.
 */
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import { construct } from "../../../flow/codec.ts"
import * as Graph from "../../../flow/Graph.ts"
import { resolve } from "../../../plan/template.ts"
import { parseItemId } from "../../../plan/itemIds.ts"
import type { InheritedKey, InheritedKeys, IrreversibleAttempt } from "../../../store/inherited.ts"
import { Callers } from "../../runtime/round/inheritedKeys.ts"
import { inputDigestOf } from "../../runtime/round/inputDigest.ts"
import { calleeOf } from "../adopt/calls.ts"
import { actionOf, flowOf } from "../lookAhead/nodeKinds.ts"

/** Whether a step that runs again has the invocation key that it had. */
type KeyStatus = "kept" | "new" | "uncertain"

type Results = ReadonlyMap<string, Exit.Exit<unknown, unknown>>

/** The plan of a node's child, if it is already known that the child gets this payload. */
const planOfChild = (node: Graph.GraphNode, payloadDigest: string, results: Results) =>
  Effect.gen(function* () {
    const values = new Map<string, unknown>()
    for (const { id } of node.reads) values.set(id, yield* results.get(id) ?? Effect.fail("unknown"))
    const input = resolve(node.input!, (id) => values.get(id))
    if ((yield* inputDigestOf(node, input)) !== payloadDigest) return undefined
    const flow = flowOf(node)!
    return Graph.build(flow, yield* construct(flow.payloadSchema, input))
  }).pipe(Effect.catchCause(() => Effect.undefined))

export class KeptKeys {
  /** The keys that are sure to be kept, those that may be, and those for which no consent is asked. */
  readonly #sure = new Set<string>()
  readonly #possible = new Set<string>()
  readonly promised = new Set<string>()
  readonly #keyed: ReadonlySet<string>

  /** `repeats` are the irreversible attempts that the new run may make again. */
  constructor(repeats: ReadonlyArray<IrreversibleAttempt>) {
    this.#keyed = new Set(repeats.filter(({ keyed, state }) => keyed && state !== "succeeded").map(({ id }) => id))
  }

  keyOf({ id, inside, state }: IrreversibleAttempt): KeyStatus {
    if (state === "succeeded") return "new"
    if (this.#sure.has(id)) return "kept"
    return this.#possible.has(inside ?? id) ? "uncertain" : "new"
  }

  /** The keys of `heritage` are at nodes of `graph`, whose known `results` are given. Run it in the flow's services. */
  confirm(heritage: InheritedKeys, graph: Graph.Graph, results: Results): Effect.Effect<InheritedKeys> {
    const byId = new Map(graph.nodes.map((node) => [node.id, node]))
    const plannedIdOf = ({ node }: InheritedKey) =>
      parseItemId(node, (id) => byId.get(id)?.kind === "ForEach").plannedId
    const pins = Effect.forEach(heritage.pins, (key) => this.#confirmKey(key, byId.get(plannedIdOf(key))!, results))
    return Effect.map(pins, (confirmed) => ({
      ...heritage,
      pins: confirmed,
      later: heritage.later.map((round) => this.#markUncertain(round))
    }))
  }

  #confirmKey(key: InheritedKey, node: Graph.GraphNode, results: Results): Effect.Effect<InheritedKey> {
    return Effect.gen({ self: this }, function* () {
      const { id, heritage } = key
      if (!heritage) {
        const promised = (this.#keyed.has(id) && actionOf(node)?.idempotencyKey !== undefined) || undefined
        for (const keys of [this.#sure, this.#possible, ...(promised ? [this.promised] : [])]) keys.add(id)
        // The key is kept even if the input changes, since a wrong input may be just what the deploy has mended.
        return { ...key, inputDigest: undefined, promised }
      }
      const graph = yield* planOfChild(node, heritage.payloadDigest, results)
      if (!graph) return { ...key, heritage: this.#markUncertain(heritage), promised: undefined }
      const callers = new Callers(graph.nodes.map((other) => [other.id, calleeOf(other)]))
      const placed = heritage.pins.flatMap((inner) => {
        const at = callers.find(inner)
        return at === undefined ? [] : [{ ...inner, node: at }]
      })
      const confirmed = yield* this.confirm({ ...heritage, pins: placed }, graph, new Map())
      return { ...key, heritage: confirmed, promised: confirmed.pins.some(({ promised }) => promised) || undefined }
    })
  }

  /** For a child or a later round that the new run may reach with another payload or plan. */
  #markUncertain(heritage: InheritedKeys): InheritedKeys {
    const pins = heritage.pins.map((key) => {
      this.#possible.add(key.id)
      return { ...key, heritage: key.heritage && this.#markUncertain(key.heritage), promised: undefined }
    })
    return { ...heritage, pins, later: heritage.later.map((round) => this.#markUncertain(round)) }
  }
}
