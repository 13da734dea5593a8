/** A round's deferreds, as its driver knows them. */
import * as Effect from "effect/Effect"
import { type WaitDetail, waitReasons } from "../../../store/entries.ts"
import { type ItemPlace, placeKey } from "../../../store/loops/model.ts"
import { parseWaitDetail } from "../../../store/records.ts"
import type { Completed, WaitState } from "../../../store/write/changes.ts"
import { checkId, checkName } from "../../values/limits.ts"
import { addToSet } from "../../values/maps.ts"
import type { Journal } from "./Journal.ts"

const blank: Omit<WaitState, "name"> = {
  state: "open",
  reason: null,
  wakeAt: null,
  dueAt: null,
  childNo: null,
  detail: null,
  exit: null,
  openedAt: null,
  settledAt: null,
  settledRank: null
}

export interface Opening {
  /** Without one the wait is not shown, as for a clock that nothing awaits yet. */
  readonly reason?: string | undefined
  readonly wakeAt?: number | undefined
  readonly dueAt?: number | undefined
  readonly childNo?: number | undefined
  readonly detail?: WaitDetail | undefined
}

export const detailOf = (wait: WaitState): WaitDetail => parseWaitDetail(wait.detail)

/** The order in which reasons are worth a person's attention. Any other comes between these and the rest. */
const pressing: ReadonlyArray<string> = [
  waitReasons.notRegistered,
  waitReasons.noWorker,
  waitReasons.failure,
  waitReasons.approval
]
const routine: ReadonlyArray<string> = [waitReasons.retry, waitReasons.event, waitReasons.child, waitReasons.timer]
const rankOf = (reason: string) =>
  pressing.includes(reason) ? pressing.indexOf(reason) : pressing.length + 1 + routine.indexOf(reason)

const ofNoItem = { loopNo: null, itemNo: null }

/**
 * The items of a loop share their round's waits, since a signal goes by its name alone. A wait that only one item has
 * used is marked as that item's. It leaves memory with the item, and no later drive reads it unless asked by name.
 */
export class Waits {
  readonly #waits: Map<string, WaitState>
  /** Two nodes may wait on one deferred, which stays open while either does. */
  readonly #holders: Map<string, Set<string>>
  readonly #held: Map<string, Set<string>>
  readonly #listeners: Map<string, Set<() => void>>
  readonly #place: ItemPlace | undefined
  /** In an item, the names of the waits that it has used. */
  readonly #used: Set<string> | undefined

  constructor(
    stored: ReadonlyArray<WaitState>,
    readonly journal: Journal,
    readonly now: () => number,
    item?: { readonly outer: Waits; readonly place: ItemPlace }
  ) {
    this.#waits = item ? item.outer.#waits : new Map()
    this.#holders = item ? item.outer.#holders : new Map()
    this.#held = item ? item.outer.#held : new Map()
    this.#listeners = item ? item.outer.#listeners : new Map()
    this.#place = item?.place
    this.#used = item && new Set()
    for (const wait of stored) this.learn(wait)
  }

  /** Takes in a stored wait, unless more recent word of it is in memory. */
  learn(wait: WaitState): void {
    this.#used?.add(wait.name)
    if (this.#waits.has(wait.name)) return
    this.#waits.set(wait.name, wait)
    if (wait.state === "open") this.#hold(wait.name, detailOf(wait).node)
  }

  /** A wait that is still open when its item ends is there for someone else, and passes to the round. */
  passOnOpen(): void {
    for (const wait of this.all()) if (wait.state === "open" && this.#isOwn(wait)) this.#write({ ...wait, ...ofNoItem })
  }

  /** Drops a finished item's waits from memory. Call it once the store has them. */
  forgetOwn(): void {
    for (const wait of this.all()) {
      const { name } = wait
      if (!this.#isOwn(wait)) continue
      this.#waits.delete(name)
      this.#holders.delete(name)
      this.#listeners.delete(name)
    }
  }

  /** An item has ended, and these nodes of it wait for nothing any more. */
  forgetNodes(nodes: Iterable<string>): void {
    for (const node of nodes) {
      for (const name of this.#held.get(node) ?? []) this.#holders.get(name)?.delete(node)
      this.#held.delete(node)
    }
  }

  /** Lets go of all that these nodes wait for. */
  releaseNodes(isAmong: (node: string) => boolean): void {
    for (const node of this.#held.keys()) if (isAmong(node)) this.release(node)
  }

  get(name: string): WaitState | undefined {
    return this.#waits.get(name)
  }

  /** In an item, only those that it has used. */
  all(): ReadonlyArray<WaitState> {
    return this.#used ? [...this.#used].flatMap((name) => this.get(name) ?? []) : [...this.#waits.values()]
  }

  isDone(name: string): boolean {
    return this.get(name)?.state === "done"
  }

  /** A completed wait. Reading a signal marks it, so that it is not handed on to the next round. */
  read(name: string, node = ""): WaitState | undefined {
    const wait = this.get(name)
    if (wait?.state !== "done") return undefined
    if (!name.startsWith("WaitFor/") || wait.reason === waitReasons.approval) return wait
    const { readers = [] } = detailOf(wait)
    if (!readers.includes(node)) this.amend(name, { readers: [...readers, node] })
    return wait
  }

  /** Takes back a completion, in memory alone. The wait shows `message` once it is opened again. */
  reopen(name: string, message: string): void {
    this.#waits.set(name, { ...blank, name, state: "closed", detail: JSON.stringify({ message }) })
  }

  /** Changes part of what a wait says. One that is not there yet is opened, and not shown. */
  amend(name: string, change: WaitDetail): void {
    const wait = this.get(name) ?? { ...blank, name }
    this.#put({ ...wait, detail: JSON.stringify({ ...detailOf(wait), ...change }) })
  }

  /** The waits that a node has opened, and that are open and shown. */
  awaitedBy(node: string): ReadonlyArray<string> {
    const held = this.#held.get(node)
    return held ? [...held].filter((name) => this.get(name)?.state === "open" && this.get(name)?.reason !== null) : []
  }

  /** Opens a wait for a node. What an open wait already says stands, so its deadline never moves. */
  open(name: string, node: string | undefined, opening: Opening): void {
    const known = this.get(name)
    if (known?.state === "done") return
    if (!known) checkName("The name of a wait", name)
    this.#hold(name, node)
    const wait = known?.state === "open" ? known : { ...blank, name }
    const dueAt = wait.dueAt ?? opening.dueAt ?? null
    const childNo = wait.childNo ?? opening.childNo ?? null
    const own = () => {
      const { sleeper, issuers, message } = known ? detailOf(known) : {}
      return { node, sleeper, issuers, message: name.startsWith("WaitFor/") ? message : undefined }
    }
    if (wait.reason === null && opening.reason !== undefined) {
      const { reason, wakeAt, detail } = opening
      checkId("The reason of a wait", reason)
      const shown = { reason, wakeAt: dueAt ?? (Number.isFinite(wakeAt) ? wakeAt! : null), openedAt: this.now() }
      this.#put({ ...wait, ...shown, dueAt, childNo, detail: JSON.stringify({ ...own(), ...detail }) })
    } else if (wait !== known || dueAt !== wait.dueAt || childNo !== wait.childNo || this.#isAnothers(wait)) {
      this.#put({ ...wait, dueAt, childNo, detail: wait.detail ?? JSON.stringify(own()) })
    }
  }

  close(name: string): void {
    const wait = this.get(name)
    if (wait?.state === "open") this.#write({ ...wait, state: "closed", dueAt: null, settledAt: this.now() })
  }

  /** A node lets go of these waits, or of all of its own. Each is closed unless another node holds it. */
  release(node: string | undefined, names: Iterable<string> = this.#held.get(node ?? "") ?? []): void {
    for (const name of names) {
      const holders = this.#holders.get(name)
      holders?.delete(node ?? "")
      if (!holders?.size) this.close(name)
    }
  }

  /** Completes a deferred from inside its round, unless a completion from outside is committed first. */
  settle(name: string, exit: string, settledAt = this.now()): Effect.Effect<void> {
    if (this.isDone(name)) return Effect.void
    checkName("The name of a deferred", name)
    const settled = { exit, settledAt, settledRank: 0 }
    const place = this.#placeFor(name)
    const wait = { ...(this.get(name) ?? { ...blank, name }), ...settled, ...place, state: "done", dueAt: null }
    return Effect.map(this.journal.recordWait(wait), () => {
      this.hear({ name, ...settled })
      this.#waits.set(name, { ...this.get(name)!, ...place })
    })
  }

  /** Writes a wait now, and so learns of a completion that the store already knows of. */
  sync(name: string): Effect.Effect<void> {
    return this.journal.recordWait(this.get(name)!)
  }

  hear({ name, exit, settledAt, settledRank }: Omit<Completed, "runNo" | "round">): void {
    if (this.isDone(name)) return
    const wait = this.get(name) ?? { ...blank, name }
    this.#waits.set(name, { ...wait, state: "done", dueAt: null, exit, settledAt, settledRank })
    for (const listener of this.#listeners.get(name) ?? []) queueMicrotask(listener)
  }

  awaitAny(names: ReadonlySet<string>): Effect.Effect<void> {
    return Effect.callback(
      (resume) => {
        if ([...names].some((name) => this.isDone(name))) return resume(Effect.void)
        const listener = () => resume(Effect.void)
        for (const name of names) addToSet(this.#listeners, name, listener)
        return Effect.sync(() => {
          for (const name of names) this.#listeners.get(name)?.delete(listener)
        })
      },
      { blockedOn: this }
    )
  }

  /** What a list of runs shows for this one while it is parked. */
  mostPressing(): WaitState | undefined {
    return this.all()
      .filter(({ state, reason }) => state === "open" && reason !== null)
      .toSorted(
        (a, b) =>
          rankOf(a.reason!) - rankOf(b.reason!) || (a.wakeAt ?? Number.MAX_VALUE) - (b.wakeAt ?? Number.MAX_VALUE)
      )[0]
  }

  #hold(name: string, node: string | undefined): void {
    if (node === undefined) return
    addToSet(this.#holders, name, node)
    addToSet(this.#held, node, name)
  }

  #isOwn(wait: WaitState): boolean {
    return placeKey(wait) === placeKey(this.#place ?? {})
  }

  #isAnothers(wait: WaitState): boolean {
    return placeKey(wait) !== "" && !this.#isOwn(wait)
  }

  /** A wait belongs to the first to use it, until a second does. A signal that has come early has not been used. */
  #placeFor(name: string) {
    this.#used?.add(name)
    const known = this.get(name)
    const isFree = !known || known.state === "closed" || (known.detail === null && !known.loopNo)
    return ((isFree || this.#isOwn(known)) && this.#place) || ofNoItem
  }

  #put(wait: WaitState): void {
    this.#write({ ...wait, ...this.#placeFor(wait.name) })
  }

  #write(wait: WaitState): void {
    this.#waits.set(wait.name, wait)
    this.journal.noteWait(wait)
  }
}

/** In an undo, a resume completes this wait, and the failed child that `childWait` names is then started again. */
export const consentToRestart = (childWait: string): string => `Consent/${childWait}`
