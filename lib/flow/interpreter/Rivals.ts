/**
 * Keeps a join from being decided, and a member from paying, while another member is in mid-payment.
 *
 * Say a payment races a timer, and the timer fires first. The join waits for the payment, and admits no further
 * irreversible step meanwhile. The member then has the grace period for the steps that follow, such as a receipt. If that
 * settles it, it wins. If it comes to a wait or to another irreversible step, the timer does. But a timer whose own arm
 * has an irreversible step ahead has not finished either, and then the member that has paid goes first.
 */
import * as Cause from "effect/Cause"
import type * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { Contender } from "../contest/Contender.ts"
import type { ChildPolicy, IrreversibleWork } from "../FlowRuntime/irreversibleWork.ts"
import type { GraphNode } from "../graph/model.ts"
import { isWait } from "./calls.ts"
import { compareMoments, decidersOf, failureIsObserved, type Moment, type Settled } from "./verdict.ts"

/** What the rivals need from the walk and its driver. */
export interface Arena {
  readonly isOpen: (node: GraphNode) => boolean
  readonly settledOf: (node: GraphNode) => Settled | undefined
  /** Whether a join could be decided, and has no verdict yet. */
  readonly isClosing: (join: GraphNode) => boolean
  /** Interrupts a call, and drops its exit. */
  readonly stop: (call: GraphNode) => void
  readonly fork: <A>(forNode: GraphNode, effect: Effect.Effect<A>, then: (value: A) => void) => void
  /** Like `fork`, but it does not keep the run from parking. */
  readonly after: (delay: Effect.Effect<void>, then: () => void) => void
  /** Gives the driver another turn: now, or once one of these deferreds is complete. */
  readonly wake: (deferredNames?: ReadonlyArray<string>) => void
}

/** How far a look at some children has come. A list names the deferreds to wait for before the next look. */
type ChildCheck = "running" | "clear" | ReadonlyArray<string>

const isCall = ({ kind, children }: GraphNode) =>
  kind === "ActionCall" || kind === "ForEach" || (kind === "FlowCall" && !children[0])

const isIrreversible = ({ ast }: GraphNode) => ast._tag === "ActionCall" && ast.action.tier === "irreversible"

const byMoment = (a: Settled, b: Settled) => compareMoments(a.moment, b.moment)

function* racesWithMember(call: GraphNode): Generator<readonly [race: GraphNode, member: GraphNode]> {
  for (let at = call; at.parent && at.role !== "each"; at = at.parent)
    if (at.parent.kind === "Race") yield [at.parent, at]
}

export class Rivals {
  /** The calls that have been refused leave, and are about to suspend for that. */
  readonly refused = new Set<GraphNode>()
  readonly #contenders = new Map<GraphNode, Contender>()
  readonly #launched = new Set<GraphNode>()
  readonly #calls = new Map<GraphNode, ReadonlyArray<GraphNode>>()
  readonly #asking = new Set<GraphNode>()
  /** The races, and their members, in which a timer, signal, question or child has settled. */
  readonly #waited = new Set<GraphNode>()
  /** For each race, when the latest wait of each such member ended. */
  readonly #waitsEnded = new Map<GraphNode, Map<GraphNode, Moment>>()
  /** The members that have paid while another's wait was over, and whether their grace period still lasts. */
  readonly #finishing = new Map<GraphNode, boolean>()
  /** By the join or the call that waits for the check. */
  readonly #childChecks = new Map<GraphNode, ChildCheck>()
  #isClosed = false

  constructor(
    readonly work: IrreversibleWork,
    readonly arena: Arena,
    readonly outer: Contender | undefined
  ) {}

  /** The deferreds that undecided joins wait for, beyond those of their members. */
  get awaiting(): ReadonlyArray<string> {
    return [...this.#childChecks].flatMap(([node, check]) =>
      typeof check === "string" || !this.arena.isOpen(node) ? [] : check
    )
  }

  /** The calls that wait for leave to begin an irreversible step or a child. */
  get asking(): ReadonlyArray<GraphNode> {
    return [...this.#asking]
  }

  /** Gives nothing for a call whose fate no join or catch depends on. */
  launch(call: GraphNode): Contender | undefined {
    if (!failureIsObserved(call)) return undefined
    this.#launched.add(call)
    const contender = this.#contenderOf(call)
    contender.entered()
    return contender
  }

  settled(node: GraphNode): void {
    const contender = this.#contenders.get(node)
    if (!contender) return
    contender.hasSettled = true
    const { moment } = this.arena.settledOf(node)!
    for (const [race, member] of racesWithMember(node)) {
      if (isWait(node) || this.work.hasWaited(contender)) {
        this.#waited.add(race).add(member)
        this.#waitsEnded.set(race, (this.#waitsEnded.get(race) ?? new Map<GraphNode, Moment>()).set(member, moment))
      }
      if (typeof this.#childChecks.get(race) === "object") this.#childChecks.delete(race)
    }
  }

  isInClosingRace(call: GraphNode): boolean {
    return [...racesWithMember(call)].some(([race]) => this.arena.isClosing(race))
  }

  /**
   * Whether a call may start although another member has come first. It may if a replay has yet to come to an
   * irreversible step that its member has on record, or if it follows the payment that the join has waited for.
   */
  mayStartLate(call: GraphNode): boolean {
    const mayFollow = !isWait(call) && !isIrreversible(call)
    return [...racesWithMember(call)].some(
      ([, member]) => this.#isBehindRecord(member) || (mayFollow && this.#isFinishing(member))
    )
  }

  /** Gives leave to the calls that may begin. Call it only once every result that is already known has come in. */
  admit(): boolean {
    let hasAdmitted = false
    for (const call of this.asking) {
      if (!this.#mayBegin(call)) continue
      this.#childChecks.delete(call)
      this.#answer(call, true)
      hasAdmitted = true
    }
    return hasAdmitted
  }

  /** If the calls that ask are all that is in flight, they must suspend, so that the run can park. */
  refuseIfIdle(fibers: number): boolean {
    const { asking } = this
    if (asking.length < fibers || asking.some((call) => this.#contenderOf(call).isInFlight)) return false
    for (const call of asking) {
      this.refused.add(call)
      this.#answer(call, false)
    }
    return asking.length > 0
  }

  /** The walk has ended, and gives no more leave. */
  close(): void {
    this.#isClosed = true
    for (const call of this.asking) this.#answer(call, false)
  }

  /** The members that decide a join, or nothing while it must wait. */
  decidersOf(join: GraphNode, settled: ReadonlyArray<Settled>): ReadonlyArray<Settled> | undefined {
    const deciders = this.#rank(join, settled)
    const isRace = join.kind === "Race"
    const givesWay = isRace && deciders.some(({ node }) => this.#waited.has(node))
    const endsWalk = Exit.isFailure(deciders.at(-1)!.exit) && !failureIsObserved(join)
    if (endsWalk && !givesWay) return deciders

    const winners = new Set(deciders.map(({ node }) => node))
    const others = join.children.filter((member) => !winners.has(member))
    const open = others.flatMap((member) => this.#openCallsOf(member))
    // A step that has won does not give way. An irreversible loser then has its grace period, and no longer.
    if (isRace && !givesWay) for (const call of open) if (this.#isAtWork(call)) this.arena.stop(call)
    const ranked = givesWay ? this.#callsOf(join).filter((call) => this.arena.settledOf(call)) : []
    const policy = { mayFinish: givesWay, cancel: isRace && !endsWalk }
    const dropped = isRace && Exit.isSuccess(deciders.at(-1)!.exit) ? this.#dropFailures(others) : []
    if (!this.#childrenAreClear(join, [...new Set([...open, ...ranked, ...dropped])], policy)) return undefined
    if (others.some((member) => this.#isBusy(member) || (givesWay && this.#isOnLastSteps(member)))) return undefined

    const unfinished = open.filter((call) => this.#progressOf(call) === "unfinished")
    if (unfinished.length === 0) return this.#holdIfInDoubt(dropped) ? undefined : deciders
    // The siblings in an `all` run on, so such a step may yet finish by itself. A loser's never would.
    if (isRace) this.work.holdForDecision(unfinished.map((call) => this.#contenderOf(call)))
    return undefined
  }

  /** A member that ended an irreversible step after a waiting member had settled goes before that one. */
  #rank(join: GraphNode, settled: ReadonlyArray<Settled>): ReadonlyArray<Settled> {
    const inOrder = decidersOf(join, settled)!
    const waiter = inOrder.find(({ node }) => this.#waited.has(node))
    if (!waiter || join.ast._tag !== "Race") return inOrder
    const failureWins = join.ast.mode === "race"
    const goesFirst = ({ node, exit }: Settled) =>
      (Exit.isSuccess(exit) || (failureWins && !Cause.hasInterruptsOnly(exit.cause))) &&
      this.#hasActedSince(node, waiter.moment)
    const reordered = settled
      .toSorted(byMoment)
      .map((member, place): Settled => ({ ...member, moment: [goesFirst(member) ? 0 : 1, place] }))
    return decidersOf(join, reordered)!
      .map(({ node }) => this.arena.settledOf(node)!)
      .toSorted(byMoment)
  }

  /** What is written behind a wait is the other way to do the job, so it must not run beside a payment that may win. */
  #mayBegin(call: GraphNode): boolean {
    const rivalCalls: Array<GraphNode> = []
    for (const [race, own] of racesWithMember(call)) {
      if (this.arena.isClosing(race)) return false
      if (!this.#waited.has(race) && !this.work.hasWaited(this.#contenderOf(call))) continue
      const dropped = this.#dropFailures(race.children)
      if (this.#holdIfInDoubt(dropped)) return false
      rivalCalls.push(...dropped)
      const rivals = race.children.filter((member) => member !== own && this.arena.isOpen(member))
      const paying = rivals.filter(
        (one) => this.#isBusy(one) || this.#hasUnfinished(one) || this.#isOnLastSteps(one) || this.#asksFirst(one, own)
      )
      const lacking = this.#successesLacking(race)
      if (paying.length > 0 && paying.length >= lacking) return false
      if (lacking <= 1) for (const member of rivals) rivalCalls.push(...this.#openCallsOf(member))
    }
    return this.#childrenAreClear(call, rivalCalls, { mayFinish: true, cancel: false })
  }

  /** The calls that have failed these members. An `any` drops that, so no catch would learn that one may have paid. */
  #dropFailures(members: ReadonlyArray<GraphNode>): ReadonlyArray<GraphNode> {
    const culprits = members.flatMap((member) => {
      const exit = this.arena.settledOf(member)?.exit
      if (!exit || Exit.isSuccess(exit)) return []
      return this.#callsOf(member).filter((call) => this.arena.settledOf(call)?.exit === exit)
    })
    for (const call of culprits) this.#contenderOf(call).isFailureDropped = true
    return culprits
  }

  #holdIfInDoubt(calls: ReadonlyArray<GraphNode>): boolean {
    return this.work.holdIfInDoubt(calls.map((call) => this.#contenderOf(call)))
  }

  #successesLacking({ ast, children }: GraphNode): number {
    const exits = children.flatMap((member) => this.arena.settledOf(member)?.exit ?? [])
    return (ast._tag === "Race" ? ast.count : 0) - exits.filter(Exit.isSuccess).length
  }

  #childrenAreClear(asker: GraphNode, calls: ReadonlyArray<GraphNode>, policy: ChildPolicy): boolean {
    const check = this.#childChecks.get(asker)
    if (typeof check === "string") return check === "clear"
    if (check && !this.work.isAnyDone(check)) return false
    const parents = calls.map((call) => this.#contenderOf(call)).filter(this.work.hasChildren)
    if (parents.length === 0) return true
    this.#childChecks.set(asker, "running")
    this.arena.fork(asker, this.work.awaitChildren(parents, policy), (deferredNames) => {
      this.#childChecks.set(asker, deferredNames ?? "clear")
      if (deferredNames) this.arena.wake(deferredNames)
    })
    return false
  }

  #isBusy(member: GraphNode): boolean {
    const open = this.#openCallsOf(member)
    if (open.some((call) => this.#isAtWork(call))) return true
    const isMoving = open.map((call) => this.#contenderOf(call)).some((one) => one.isRunning && !one.isAsking)
    return isMoving && this.#isBehindRecord(member)
  }

  #isOnLastSteps(member: GraphNode): boolean {
    const isMoving = this.#openCallsOf(member).some((call) => this.#contenderOf(call).isMoving(this.work))
    return isMoving && this.#isFinishing(member)
  }

  /** Say both ask for leave: one to mail its payment's receipt, and one to pay another way. The receipt goes first. */
  #asksFirst(member: GraphNode, rival: GraphNode): boolean {
    const isAsking = this.#openCallsOf(member).some((call) => this.#asking.has(call))
    return isAsking && this.#isFinishing(member) && !this.#isFinishing(rival)
  }

  /** Whether the member ended an irreversible step after another's wait was over. The first yes starts its grace period. */
  #isFinishing(member: GraphNode): boolean {
    const known = this.#finishing.get(member)
    if (known !== undefined) return known
    const ends = [...(this.#waitsEnded.get(member.parent!) ?? [])].filter(([other]) => other !== member)
    if (!ends.some(([, moment]) => this.#hasActedSince(member, moment))) return false
    this.#finishing.set(member, true)
    this.arena.after(this.work.gracePeriod, () => this.#finishing.set(member, false))
    return true
  }

  #hasActedSince(member: GraphNode, moment: Moment): boolean {
    return this.#callsOf(member).some((call) => {
      const own = this.arena.settledOf(call)
      return own !== undefined && compareMoments(own.moment, moment) >= 0 && this.#progressOf(call) !== "none"
    })
  }

  #isBehindRecord(member: GraphNode): boolean {
    return this.#openCallsOf(member).some((call) => !this.#launched.has(call) && this.#progressOf(call) !== "none")
  }

  #hasUnfinished(member: GraphNode): boolean {
    return this.#openCallsOf(member).some((call) => this.#progressOf(call) === "unfinished")
  }

  #isAtWork(call: GraphNode): boolean {
    return this.#contenderOf(call).isAtWork(this.work)
  }

  #progressOf(call: GraphNode) {
    return this.work.progressOf(this.#contenderOf(call))
  }

  #openCallsOf(member: GraphNode): ReadonlyArray<GraphNode> {
    return this.#callsOf(member).filter(this.arena.isOpen)
  }

  #callsOf(top: GraphNode): ReadonlyArray<GraphNode> {
    const known = this.#calls.get(top)
    if (known) return known
    const calls: Array<GraphNode> = []
    for (const stack = [top]; stack.length > 0;) {
      const node = stack.pop()!
      if (isCall(node)) calls.push(node)
      for (const child of node.children) if (child.role !== "each") stack.push(child)
    }
    this.#calls.set(top, calls)
    return calls
  }

  #answer(call: GraphNode, isAdmitted: boolean): void {
    this.#asking.delete(call)
    this.#contenderOf(call).answer(isAdmitted)
  }

  #contenderOf(call: GraphNode): Contender {
    const known = this.#contenders.get(call)
    if (known) return known
    const contender = new Contender(call.id, this.outer, ({ isAsking }) => {
      if (!isAsking) this.#asking.delete(call)
      else if (racesWithMember(call).next().done) return this.#answer(call, true)
      else if (this.#isClosed) return this.#answer(call, false)
      else this.#asking.add(call)
      this.arena.wake()
    })
    this.#contenders.set(call, contender)
    return contender
  }
}
