/**
 * Decides the nodes whose result depends on which member comes first: races, and the first failure of an `all`.
 * A verdict is recorded before anything acts on it, so a replay reaches the same one.
 */
import * as Exit from "effect/Exit"
import type { GraphNode } from "../graph/model.ts"
import {
  byName,
  compareMoments,
  decidersOf,
  failureIsObserved,
  joinDigest,
  memberName,
  racesAround,
  type Settled,
  type Verdict
} from "./verdict.ts"
import type { Walk } from "./Walk.ts"

interface Join {
  readonly settled: Array<Settled>
  successes: number
  recording: boolean
  deciders: ReadonlyArray<GraphNode> | undefined
}

const membersNamed = (node: GraphNode, names: ReadonlyArray<string>) => {
  const members = new Map(node.children.map((member) => [memberName(member), member]))
  return names.flatMap((name) => members.get(name) ?? [])
}

export class Joins {
  readonly #joins = new Map<GraphNode, Join>()
  readonly #due = new Set<GraphNode>()

  constructor(readonly walk: Walk) {}

  isDeciding(node: GraphNode): boolean {
    return this.#joins.has(node)
  }

  /** Whether a join could be decided, and has no verdict yet. */
  isClosing(node: GraphNode): boolean {
    const join = this.#joins.get(node)
    return this.#due.has(node) || (join !== undefined && join.recording && !join.deciders)
  }

  /** Whether a join that could be decided has had to wait. */
  get isAnyPutOff(): boolean {
    return this.#due.size > 0
  }

  begin(race: GraphNode): void {
    this.walk.driver.consult(race, undefined, (recorded) => {
      if (recorded) this.#adopt(race, recorded)
      for (const member of race.children) this.walk.start(member)
    })
  }

  memberSettled(node: GraphNode, member: Settled): void {
    const join = this.#of(node)
    join.settled.push(member)
    if (Exit.isSuccess(member.exit)) join.successes++
    if (join.deciders) return this.#conclude(node)
    const { ast, children } = node
    const failures = join.settled.length - join.successes
    const isDecidable =
      ast._tag !== "Race" ||
      ast.mode === "race" ||
      join.successes >= ast.count ||
      children.length - failures < ast.count
    if (isDecidable && !join.recording) this.#due.add(node)
  }

  /** Decides the innermost joins that can be. Call it only once every result that is already known has come in. */
  decideDue(): boolean {
    if (this.#due.size === 0) return false
    const around = new Set<GraphNode>()
    for (const node of this.#due) for (let at = node.parent; at && !around.has(at); at = at.parent) around.add(at)
    const innermost = [...this.#due].filter((node) => !around.has(node))
    const decided = innermost.filter((node) => !this.walk.isOpen(node) || this.#decide(node))
    for (const node of decided) this.#due.delete(node)
    return decided.length > 0
  }

  /** Whether a race around the node was won before the node became ready, as may be found after downtime. */
  isOvertaken(node: GraphNode): boolean {
    return racesAround(node).some((race) => {
      const last = this.#due.has(race) ? decidersOf(race, this.#of(race).settled)?.at(-1) : undefined
      return last !== undefined && compareMoments(last.moment, this.walk.sinceOf(node)) < 0
    })
  }

  #of(node: GraphNode): Join {
    const join = this.#joins.get(node) ?? { settled: [], successes: 0, recording: false, deciders: undefined }
    this.#joins.set(node, join)
    return join
  }

  /** Gives false if the join must wait for an irreversible step. */
  #decide(node: GraphNode): boolean {
    const deciders = this.walk.driver.decidersOf(node, this.#of(node).settled)
    if (deciders) this.#record(node, deciders)
    return deciders !== undefined
  }

  #record(node: GraphNode, deciders: ReadonlyArray<Settled>): void {
    const last = deciders.at(-1)!
    // A failure that nothing observes ends the walk. It is left unrecorded, so that a resume may try again.
    if (Exit.isFailure(last.exit) && !failureIsObserved(node)) return this.walk.settle(node, last.exit, last.moment)
    this.#of(node).recording = true
    const proposal = { join: joinDigest(node), deciders: deciders.map((member) => memberName(member.node)) }
    this.walk.driver.consult(node, proposal, (recorded = proposal) => {
      this.#adopt(node, recorded)
      this.#conclude(node)
    })
  }

  #adopt(node: GraphNode, verdict: Verdict): void {
    const deciders = membersNamed(node, verdict.deciders)
    if (verdict.join !== joinDigest(node) || deciders.length < verdict.deciders.length) return this.#mismatch(node)
    this.#of(node).deciders = deciders
    if (node.kind !== "Race") return
    const winners = new Set(deciders)
    for (const member of node.children) if (!winners.has(member)) this.walk.skip(member)
  }

  #conclude(node: GraphNode): void {
    const { deciders, settled } = this.#of(node)
    if (!deciders || settled.length < deciders.length) return
    const members = deciders.map((member) => this.walk.settledOf(member))
    if (!members.every((member) => member !== undefined)) return
    const { ast } = node
    // A decider's failure gives way to a success when an operator has had its step tried again.
    const failure = (ast._tag === "Race" ? members : [...members, ...settled]).find(({ exit }) => Exit.isFailure(exit))
    const last = failure ?? members.at(-1)!
    if (failure || (ast._tag === "Race" && ast.mode !== "quorum")) this.walk.settle(node, last.exit, last.moment)
    else if (ast._tag !== "Race") return
    else if (members.length < ast.count) this.#mismatch(node)
    else this.walk.settle(node, Exit.succeed(byName(members)), last.moment)
  }

  #mismatch(node: GraphNode): void {
    this.walk.refusal ??= this.walk.refuse(
      "join_mismatch",
      node.id,
      "This join was decided among other members than it has now"
    )
  }
}
