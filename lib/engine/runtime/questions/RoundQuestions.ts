/** The questions of one round: which call has which address, and what each would ask on the code that is running. */
import { memoize } from "effect/Function"
import { asksForItself, nthAddress } from "../../../flow/human/address.ts"
import { tag } from "../../../flow/human/ask.ts"
import type { Question as Request } from "../../../flow/human/request.ts"
import { revisionOf, type Wording } from "../../../flow/human/wording.ts"
import { digestJson } from "../../../plan/digest.ts"
import { outermostKey } from "../../../store/carried.ts"
import type { Question, WaitDetail } from "../../../store/entries.ts"
import { type Attempt, lastAttempt, type Step } from "../../../store/history.ts"
import { parseInput } from "../../../store/records.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { firstOf, type Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"

/** The input of a question's step. */
export type Asking = Omit<Request, "context"> & Wording

/** One attempt at a question, as it was put to people. */
export interface Shown {
  readonly wait: WaitState
  readonly detail: WaitDetail
  readonly question: Question
}

interface Call {
  readonly key: string
  /** Its own node. A question that a step's implementation asks has none. */
  readonly node: string | undefined
  asking: Asking
  address: string | undefined
  /** The code has come to it, so `asking` is what the running code would ask, and not what the record says. */
  isReached: boolean
}

export const isQuestion = (step: Step): boolean => step.kind === "question"

export const recordedAsking = ({ input }: Step): Asking | undefined =>
  input === undefined ? undefined : parseInput<Asking>(input)

/** Version 0.1.0 recorded no address, since every question had its name for one. */
export const recordedAddress = (step: Step): string | undefined =>
  lastAttempt(step).data.question ?? recordedAsking(step)?.name

const attemptName = (address: string, attempt: number) => `WaitFor/${address}#${attempt}`

/** The address of the question that a wait is an attempt at, or the deadline of. */
export const addressIn = ({ name }: Pick<WaitState, "name">): string | undefined => {
  const clock = `DurableClock/${tag}/`
  return name.startsWith(clock) ? name.slice(clock.length) : /^WaitFor\/(.+)#\d+$/s.exec(name)?.[1]
}

const hasFailed = (attempt: Attempt) => attempt.state === "outcome" && !attempt.data.ok

/** All that a wait shows of a call. */
const shownDigest = (asked: Asking | Question) => {
  const { kind, prompt, context, options, schema, assignees } = asked
  const excludeStarter = "excludeStarter" in asked && asked.excludeStarter
  return digestJson({ kind, prompt, context, options, schema, assignees, excludeStarter })
}

// Each question of a fan-out is compared with the others, so neither of these is worked out twice.
const revisionOnce = memoize(revisionOf)
const shownBy = memoize((wait: WaitState): Shown | null => {
  const detail = detailOf(wait)
  return detail.question ? { wait, detail, question: detail.question } : null
})

export class RoundQuestions {
  /** By step key. Those on record come first, in the order in which they began. */
  readonly #calls = new Map<string, Call>()
  readonly #byName = new Map<string, Array<Call>>()
  readonly #unchecked = new Set<string>()
  readonly #taken = new Set<string | undefined>()

  constructor(readonly round: Round) {
    const { steps, carried } = round.history
    for (const wait of round.waits.all()) this.#taken.add(addressIn(wait))
    for (const step of steps.values()) {
      const asking = isQuestion(step) ? recordedAsking(step) : undefined
      if (!asking || carried.retired.has(outermostKey(steps, step.key))) continue
      const node = firstOf(step).parent === undefined ? step.nodeId : undefined
      this.#add({ key: step.key, node, asking, address: recordedAddress(step), isReached: false })
    }
    for (const sameName of this.#byName.values()) if (sameName.length > 1) this.#separateOldCalls(sameName)
    for (const { address } of this.#calls.values()) this.#taken.add(address)
  }

  /** The code has come to a call. */
  reach(key: string, node: string | undefined, asking: Asking): void {
    const known = this.#calls.get(key)
    this.#unchecked.add(key)
    if (known) Object.assign(known, { asking, isReached: true })
    else this.#add({ key, node, asking, address: undefined, isReached: true })
  }

  /** The calls whose answers may yet turn out to be stale in this drive. */
  unchecked(): ReadonlyArray<Readonly<Call>> {
    return [...this.#unchecked].map((key) => this.#calls.get(key)!)
  }

  markChecked(key: string): void {
    this.#unchecked.delete(key)
  }

  /** The call that words a question, if the code has come to it. Of calls that share one, that is always the first. */
  askerOf(name: string, address: string | undefined): Readonly<Call> | undefined {
    return this.#byName.get(name)?.find((call) => call.isReached && call.address === address)
  }

  /** The address under which a call that has been reached is to run. One whose attempt has begun keeps its own. */
  addressFor(key: string, hasBegun: boolean): string {
    const call = this.#calls.get(key)!
    if (hasBegun && call.address !== undefined) return call.address
    const { name } = call.asking
    let address = this.#byName.get(name)!.find((other) => this.#mayShare(call, other))?.address
    for (let occurrence = 1; address === undefined; occurrence++) {
      // An item of a loop does not know which addresses the other items have taken.
      const next = nthAddress(this.round.item ? `${name}~${key.slice(0, 16)}` : name, occurrence)
      if (!this.#taken.has(next) && !this.round.waits.get(attemptName(next, 1))) address = next
    }
    this.#taken.add(address)
    return (call.address = address)
  }

  /** The latest attempt at the question of this address. */
  shown(address: string): Shown | undefined {
    let latest: Shown | undefined
    for (let attempt = 1; ; attempt++) {
      const wait = this.round.waits.get(attemptName(address, attempt))
      const next = wait && shownBy(wait)
      if (!next) return latest
      latest = next
    }
  }

  #add(call: Call): void {
    this.#calls.set(call.key, call)
    this.#unchecked.add(call.key)
    if (!this.#byName.get(call.asking.name)?.push(call)) this.#byName.set(call.asking.name, [call])
  }

  /** `other` may be the call itself, which is being tried again. */
  #mayShare(call: Call, other: Call): boolean {
    if (other.address === undefined) return false
    const wording = this.shown(other.address)?.question ?? other.asking
    if (revisionOnce(wording) !== revisionOnce(call.asking)) return false
    if (other !== call && (call.node === undefined || this.#bodyOf(call.node) !== this.#bodyOf(other.node)))
      return false
    const step = this.round.history.steps.get(other.key)
    // A question that ended without an answer has none to share.
    if (step && hasFailed(lastAttempt(step))) return false
    const { prompt, promptParts, context } = call.asking
    return digestJson(call.asking) === digestJson({ ...other.asking, prompt, promptParts, context })
  }

  /** The position of the body or the named step that a node is written in. Each call of a sub-flow has its own. */
  #bodyOf(node: string | undefined): number | undefined {
    const { nodes } = this.round
    const line = node === undefined ? [] : [...nodes.lineOf(node)]
    return line.find((at) => asksForItself(nodes.plan!.nodes[at]!)) ?? line.at(-1)
  }

  /**
   * Version 0.1.0 made all the calls of a name wait for one answer. One that still waits, for a question that does not
   * show what it asks, gets its own. That address comes from its key, because nothing is written for a step that waits.
   */
  #separateOldCalls(sameName: ReadonlyArray<Call>): void {
    const attemptOf = ({ key }: Call) => lastAttempt(this.round.history.steps.get(key)!)
    const first = sameName.filter(({ address, asking }) => address === asking.name)
    const old = first.filter((call) => attemptOf(call).data.question === undefined)
    const shown = old[0] && this.shown(old[0].asking.name)
    if (!shown) return
    const asker =
      first.find(({ node }) => node !== undefined && node === shown.detail.node) ??
      first.find(({ asking }) => shownDigest(asking) === shownDigest(shown.question)) ??
      first[0]!
    for (const call of old) {
      if (attemptOf(call).state === "outcome" || shownDigest(call.asking) === shownDigest(asker.asking)) continue
      call.address = `${call.asking.name}~${call.key.slice(0, 16)}`
    }
  }
}

/** Made on first use, so that a round of sealed steps pays nothing. */
export const questionsOf = memoize((round: Round) => new RoundQuestions(round))
