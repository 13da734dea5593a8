/**
 * Follows the current plan with the results on record, to learn each call's input. A walk stops at a step that has yet
 * to run. This goes on as if it had succeeded, so that it comes to the recorded steps behind it.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { attempt, caught, constantExit } from "../../../flow/interpreter/values.ts"
import { always, byName, compareMoments, decidersOf, type Moment } from "../../../flow/interpreter/verdict.ts"
import { resolve } from "../../../plan/template.ts"
import { hasFailed, hasSucceeded, onward, valueOf } from "../lookahead.ts"
import type { Call } from "../../runtime/round/carried.ts"
import { calleeOf, digestOf, type Replay } from "./calls.ts"

/** A call that the run may come to. It has no digest if its input is not known yet. */
export interface Sighting extends Call {
  readonly node: GraphNode
  /** It waits for something that the run has begun and not finished, so the run cannot have come this far. */
  readonly isBeyond: boolean
}

export interface Guide {
  /** What the record gives this call, if it is on record. */
  readonly replay: (sighting: Sighting) => Effect.Effect<Replay | undefined>
  /** The members that decided this join, if that is known before they are looked at. */
  readonly knownDeciders: (join: GraphNode) => ReadonlyArray<GraphNode> | undefined
  /** The same, judging by the calls inside it. */
  readonly findDeciders: (join: GraphNode, inside: ReadonlyArray<Sighting>) => ReadonlyArray<GraphNode> | undefined
}

interface Prospect {
  /** Nothing if it is not known. */
  readonly exit: Exit.Exit<unknown, unknown> | undefined
  readonly moment: Moment
  readonly isOpen: boolean
}

interface Place {
  readonly isBeyond: boolean
}

const someday: Moment = [Infinity, 0]

const after = (earlier: ReadonlyArray<Prospect>, exit: Prospect["exit"]): Prospect => ({
  exit,
  moment: earlier.reduce((latest, { moment }) => (compareMoments(moment, latest) > 0 ? moment : latest), always),
  isOpen: earlier.some(({ isOpen }) => isOpen)
})

export class Survey {
  /** In the order of the plan. */
  readonly sightings: Array<Sighting> = []
  readonly #prospects = new Map<string, Prospect>()

  constructor(readonly guide: Guide) {}

  /** Gives the root's exit, if the record alone settles it. */
  follow(root: GraphNode): Effect.Effect<Prospect["exit"]> {
    return Effect.map(this.#visit(root, { isBeyond: false }), ({ exit }) => exit)
  }

  #visit(node: GraphNode, place: Place): Effect.Effect<Prospect> {
    const { ast, children } = node
    const visited = Effect.suspend(() => {
      const needed = [...node.gates, ...node.reads].map(({ id }) => this.#prospects.get(id))
      const before = needed.filter((prospect) => prospect !== undefined)
      // It never starts, and the failure that it waits for settles its parent.
      if (before.some(hasFailed)) return Effect.succeed(after(before, undefined))
      const here = { ...place, isBeyond: place.isBeyond || before.some(({ isOpen }) => isOpen) }
      if (ast._tag === "Race") return this.#race(node, here)
      if (ast._tag === "All" || (ast._tag === "AndThen" && ast.mode === "bind")) return this.#together(node, here)
      return children.length > 0 ? this.#inTurn(node, here) : this.#leaf(node, here, before)
    })
    return Effect.tap(visited, (prospect) => Effect.sync(() => this.#prospects.set(node.id, prospect)))
  }

  #leaf(node: GraphNode, { isBeyond }: Place, before: ReadonlyArray<Prospect>) {
    return Effect.gen({ self: this }, function* () {
      const { ast, reads } = node
      const input = reads.every(({ id }) => hasSucceeded(this.#prospects.get(id)))
        ? attempt(() => node.input && resolve(node.input, (id) => valueOf(this.#prospects.get(id)!)))
        : undefined
      if (input && Exit.isFailure(input)) return after(before, input)
      const callee = calleeOf(node)
      if (!callee) return after(before, input && ast._tag !== "FlowCall" ? constantExit(node, input.value) : undefined)

      const digest = input && (yield* Effect.exit(digestOf(node, input.value)))
      if (digest && Exit.isFailure(digest)) return after(before, Exit.die("The input does not fit"))
      const sighting = { ...callee, inputDigest: digest?.value, node, isBeyond }
      this.sightings.push(sighting)
      const replay = yield* this.guide.replay(sighting)
      const isOpen = replay !== undefined && replay.exit === undefined
      return after([...before, { exit: undefined, moment: replay?.moment ?? someday, isOpen }], replay?.exit)
    })
  }

  #inTurn(node: GraphNode, place: Place) {
    return Effect.gen({ self: this }, function* () {
      const { ast, children } = node
      const first = yield* this.#visit(children[0]!, place)
      const next = (child: GraphNode) =>
        Effect.map(this.#visit(child, { ...place, isBeyond: place.isBeyond || first.isOpen }), (prospect) =>
          after([first, prospect], prospect.exit)
        )
      if (first.exit && Exit.isFailure(first.exit)) {
        const error = ast._tag === "Catch" ? caught(ast.error, first.exit.cause) : Option.none()
        if (Option.isNone(error)) return first
        this.#prospects.set(children[0]!.id, { ...first, exit: Exit.succeed(error.value) })
        return yield* next(children[1]!)
      }
      if (ast._tag === "AndThen") return yield* next(children[1]!)
      if (!first.exit) {
        const arms = yield* Effect.forEach(children.slice(1), next)
        const isOpen = first.isOpen || (ast._tag === "Branch" && arms.some((arm) => arm.isOpen))
        return { exit: undefined, moment: someday, isOpen }
      }
      if (ast._tag === "Catch") return first
      const way = onward(node, valueOf(first))
      return Exit.isExit(way) ? { ...first, exit: way } : yield* next(way)
    })
  }

  #together(node: GraphNode, place: Place) {
    return Effect.gen({ self: this }, function* () {
      const { ast, children } = node
      const start = this.sightings.length
      const members = yield* Effect.forEach(children, (child) => this.#visit(child, place))
      if (members.some(hasFailed)) {
        const recorded = this.guide.knownDeciders(node) ?? this.guide.findDeciders(node, this.sightings.slice(start))
        const culprit = recorded?.find(({ id }) => hasFailed(this.#prospects.get(id)))
        return this.#prospects.get((culprit ?? decidersOf(node, this.#settled(children))![0]!.node).id)!
      }
      if (ast._tag !== "All") return after(members, members[1]!.exit)
      return after(members, members.every(hasSucceeded) ? Exit.succeed(byName(this.#settled(children))) : undefined)
    })
  }

  #race(node: GraphNode, place: Place) {
    return Effect.gen({ self: this }, function* () {
      const start = this.sightings.length
      const known = this.guide.knownDeciders(node)
      const members = yield* Effect.forEach(known ?? node.children, (member) => this.#visit(member, place))
      const deciders =
        known ??
        this.guide.findDeciders(node, this.sightings.slice(start)) ??
        decidersOf(node, this.#settled(node.children))?.map((settled) => settled.node)
      if (!deciders?.length) return { ...after(members, undefined), moment: someday }
      const winners = deciders.map(({ id }) => this.#prospects.get(id)!)
      const isQuorum = node.ast._tag === "Race" && node.ast.mode === "quorum"
      if (!isQuorum || winners.some(hasFailed)) return winners.find(hasFailed) ?? winners.at(-1)!
      return after(winners, winners.every(hasSucceeded) ? Exit.succeed(byName(this.#settled(deciders))) : undefined)
    })
  }

  #settled(nodes: ReadonlyArray<GraphNode>) {
    return nodes.flatMap((node) => {
      const { exit, moment } = this.#prospects.get(node.id)!
      return exit ? [{ node, exit, moment }] : []
    })
  }
}
