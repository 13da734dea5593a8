/** The rounds whose work a run is undoing. The one in hand is read and recalled once, however many undos it owes. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { decodeJson } from "../../../flow/codec.ts"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import { make as makeFlow } from "../../../flow/Flow/make.ts"
import type { Graph } from "../../../flow/graph/model.ts"
import { refusalsOf } from "../../../flow/interpreter/errors.ts"
import { driveGraph } from "../../../flow/interpreter/interpret.ts"
import * as Node from "../../../plan/Node.ts"
import type { Undoing } from "../../../store/entries.ts"
import { foldHistory } from "../../../store/history.ts"
import type { Reader } from "../../../store/Reader.ts"
import { parseInput } from "../../../store/records.ts"
import { describe } from "../../values/defects.ts"
import type { Registration } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { KnownPasswords } from "../round/KnownPasswords.ts"
import { hasUndos, owedUndos } from "./owedUndos.ts"
import { Recalled } from "./recall.ts"
import { RecordIndex } from "./RecordIndex.ts"
import { recordedCalls } from "./recordedCalls.ts"
import { separateSharedSteps } from "./sharedKeys.ts"
import { type UndoGraph, undoGraph } from "./undoGraph.ts"

/** A round's record, with the undos that it owes. */
export const readUndoneRound = async (reader: Reader, runNo: number, ordinal: number) => {
  const open = await reader.round(runNo, ordinal)
  const needsItems = open.rows.some(({ kind }) => kind === "loop") && [...open.plans.values()].some(hasUndos)
  const stored = needsItems ? await reader.wholeRound(runNo, ordinal) : open
  const rows = needsItems ? separateSharedSteps(stored.rows) : stored.rows
  const { opening, payload, plan, nodes, steps, loops: begunLoops } = foldHistory(rows, stored.plans)
  const childEnds = await reader.ends(stored.waits.flatMap(({ childNo }) => childNo ?? []))
  const passwords = new KnownPasswords(stored, opening.inputPasswords)
  for (const { exit } of childEnds.values()) passwords.learnFrom(exit)
  const calls = recordedCalls(steps, stored.waits, childEnds)
  const loops = new Map([...begunLoops.values()].map((loop) => [loop.id, loop]))
  const work = !hasUndos(plan) ? undefined : { plan, stateOf: (id: string) => nodes.get(id), calls, loops }
  const { owed, unknown } = work ? owedUndos(work) : { owed: [], unknown: [] }
  const places = new Map(owed.map(({ node }, place) => [node, place]))
  return { ordinal, opening, payload, waits: stored.waits, passwords, work, owed, unknown, places }
}

export type UndoneRound = Awaited<ReturnType<typeof readUndoneRound>>

export const nameOfUndo = ({ action }: Pick<Undoing, "action">): string =>
  action === undefined ? "An undo" : `The undo of "${action}"`

/** What an undo's round runs as. It parks on a failure, and so keeps its finished steps for another try. */
const flowOfUndo = (tag: string) =>
  makeFlow(tag, {
    payload: {},
    success: Schema.Unknown,
    error: Schema.Unknown,
    body: () => Node.succeed(null)
  }).annotate(SuspendOnFailure, true)

/** The result of an undo's round whose undo turned out not to be owed. */
export const notOwed = "not_owed"

export class UndoneRounds {
  #round: UndoneRound | undefined
  #recalled:
    | { readonly round: UndoneRound; readonly code: Registration; readonly exit: Exit.Exit<Recalled> }
    | undefined

  constructor(
    readonly env: Environment,
    readonly runNo: number
  ) {}

  async read(ordinal: number): Promise<UndoneRound> {
    if (this.#round?.ordinal !== ordinal) this.#round = await readUndoneRound(this.env.reader, this.runNo, ordinal)
    return this.#round
  }

  /** The code of a round that runs an undo, made from that of the flow. A round that only waits has no plan. */
  codeOf(undoing: Undoing, code: Registration): Effect.Effect<Registration> {
    const tag = code.flow._tag
    const refuse = refusalsOf(tag)
    const { node } = undoing
    const base = { ...code, flow: flowOfUndo(tag), discover: undefined, build: undefined }
    if (node === undefined) return Effect.succeed({ ...base, handler: () => Effect.void })
    return Effect.map(this.#graphOf(undoing.round, node, code), (found): Registration => {
      if (found._tag === "NotOwed") return { ...base, handler: () => Effect.succeed(notOwed) }
      if (found._tag === "Lost") {
        const refusal = refuse("incomplete_graph", node, `${nameOfUndo(undoing)} is owed, and cannot run. ${found.why}`)
        const build = (): Graph => {
          throw refusal
        }
        return { ...base, build, handler: () => Effect.fail(refusal) }
      }
      const handler = () => Effect.as(driveGraph(found.graph, tag, refuse), null) as Effect.Effect<null, unknown>
      return { ...base, build: () => found.graph, handler }
    })
  }

  #graphOf(ordinal: number, node: string, code: Registration): Effect.Effect<UndoGraph> {
    return Effect.gen({ self: this }, function* () {
      const round = yield* Effect.promise(() => this.read(ordinal))
      if (this.#recalled?.round !== round || this.#recalled.code !== code) {
        this.#recalled = { round, code, exit: yield* Effect.exit(this.#recall(round, code)) }
      }
      const { exit } = this.#recalled
      const owed = round.owed[round.places.get(node)!]!
      const found = yield* Effect.exit(
        Effect.setContext(
          Effect.flatMap(exit, (recalled) => undoGraph(recalled, owed)),
          this.env.registry.servicesOf(code)
        )
      )
      if (Exit.isSuccess(found)) return found.value
      const problem = round.passwords.hide(describe(Cause.squash(found.cause)))
      return { _tag: "Lost", why: `The flow's plan can no longer be built: ${problem}` }
    })
  }

  #recall({ opening, payload, work, waits }: UndoneRound, code: Registration): Effect.Effect<Recalled> {
    const recalled = Effect.gen(function* () {
      const decoded = yield* Effect.orDie(decodeJson(code.flow.payloadSchema, parseInput(payload)))
      // This registers the flows that the undos start as children.
      if (code.discover) yield* code.discover(decoded)
      if (!code.build) return yield* Effect.die(new Error("It now has a handler of its own"))
      const graph = code.build(decoded, opening.capabilityCeilings)
      return yield* Recalled.of(new RecordIndex(work!, waits, graph), graph, refusalsOf(opening.flow))
    })
    return Effect.setContext(recalled, this.env.registry.servicesOf(code))
  }
}
