/** A graph node as the build fills it in. */
import type { Ast, SourceLocation } from "../../plan/ast.ts"
import type * as Plan from "../../plan/Plan.ts"
import type { Template } from "../../plan/template.ts"
import { type Authority, narrow } from "./authority.ts"
import { calleeOf, effectsOf } from "./calls.ts"
import { draftOf } from "./draft.ts"
import type { GraphNode, Role } from "./model.ts"

/** Where a node goes beneath its parent. */
export interface Slot {
  readonly ast: Ast
  readonly segment: string
  readonly role?: Role
  readonly name?: string
  /** The sibling that must settle before this node starts. */
  readonly after?: PlanNode
  /** Whether `after` holds back every node inside this one too. */
  readonly isBarrier?: boolean
  readonly given?: ReadonlySet<GraphNode>
}

const none: ReadonlyArray<never> = Object.freeze([])

export class PlanNode implements GraphNode {
  readonly id: string
  readonly kind: Ast["_tag"]
  readonly ast: Ast
  readonly segment: string
  readonly role: Role | undefined
  readonly name: string | undefined
  readonly given: ReadonlySet<GraphNode> | undefined
  label: string | undefined = undefined
  readonly priority: number
  readonly capabilities: ReadonlyArray<string>
  readonly capabilityCeilings: GraphNode["capabilityCeilings"]
  readonly placement: GraphNode["placement"]
  declare readonly declaredAt?: SourceLocation
  readonly authority: Authority
  readonly children: Array<PlanNode> = []
  follows: ReadonlyArray<PlanNode>
  gates: ReadonlyArray<PlanNode> = none
  aheadOf: ReadonlyArray<PlanNode> = none
  index = -1
  input: Template | undefined = undefined
  reads: ReadonlyArray<PlanNode> = none
  dependencies: ReadonlyArray<string> = none
  layers: ReadonlyArray<string> = none
  readonly #parent: PlanNode | undefined
  readonly #barrier: PlanNode | undefined
  #draft: Plan.NodeDraft | undefined

  constructor(slot: Slot, parent: PlanNode | undefined, outer: Authority) {
    const { ast, segment, role, name, after, isBarrier } = slot
    const callee = calleeOf(ast)
    this.id = parent === undefined ? segment : parent.id + segment
    this.kind = ast._tag
    this.ast = ast
    this.segment = segment
    this.role = role
    this.name = name
    this.given = slot.given
    this.priority = ast.priority ?? parent?.priority ?? 0
    this.authority = callee === undefined ? outer : narrow(outer, callee)
    this.capabilities = this.authority.granted ?? none
    this.capabilityCeilings = this.authority.ceilings
    this.placement = this.authority.placement
    if (callee?.declaredAt !== undefined) this.declaredAt = callee.declaredAt
    this.#parent = parent
    // Only the nearest barrier is kept: it already follows the ones outside it.
    this.#barrier = isBarrier ? after : parent && parent.#barrier
    const barrier = this.#barrier === undefined ? none : [this.#barrier]
    this.follows = after === undefined || isBarrier ? barrier : [...barrier, after]
  }

  get parent(): PlanNode | undefined {
    return this.#parent
  }

  get effects(): Plan.NodeEffects | undefined {
    return effectsOf(this.ast, this.input)
  }

  get draft(): Plan.NodeDraft {
    return (this.#draft ??= draftOf(this))
  }
}
