/**
 * Say `pay` timed out, and may have reached the bank. The retry must call it with the same idempotency key, so that the
 * bank can drop the second call. This gathers the keys of such steps: in the retried round, in its children, and in
 * later rounds.
 */
import { digestJson } from "../../../plan/digest.ts"
import { outermostKey } from "../../../store/carried.ts"
import type { InheritedKey, InheritedKeys } from "../../../store/inherited.ts"
import type { Family, RelatedRun } from "../../../store/queries/retry.ts"
import type { Reader } from "../../../store/Reader.ts"
import { parseWaitDetail } from "../../../store/records.ts"
import { Callers } from "../../runtime/round/inheritedKeys.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import { executionIdOf } from "../../../flow/roundIds.ts"
import { hasEverSucceeded } from "./irreversibleAttempts.ts"

/**
 * Keys are copied into the first entry of every run above and round before them, so there are limits. A step beyond
 * these gets a new key, and so needs consent.
 */
const mostDepth = 32
const mostLaterRounds = 20

const isEmpty = ({ pins, later }: InheritedKeys) => pins.length === 0 && later.length === 0

export class KeyCollector {
  constructor(
    readonly reader: Reader,
    readonly family: Family
  ) {}

  /** The keys of a run from this round on. They have the node ids and the inputs of the recorded plans. */
  async of(related: RelatedRun, round: number, depth = 0, isWanted = (_node: string) => true): Promise<InheritedKeys> {
    const later: Array<InheritedKeys> = [...(related.rounds.get(related.run.round)?.opening.heritage?.later ?? [])]
    for (let at = related.run.round; at > round && later.length < mostLaterRounds; at--) {
      const heritage = await this.#ofRound(related, at, depth, () => true)
      if (!isEmpty(heritage)) later.unshift(await this.#withPayloadDigest(related, heritage))
    }
    const heritage = { ...(await this.#ofRound(related, round, depth, isWanted)), later }
    return isEmpty(heritage) ? heritage : this.#withPayloadDigest(related, heritage)
  }

  async #withPayloadDigest({ run }: RelatedRun, heritage: InheritedKeys): Promise<InheritedKeys> {
    const { payload } = await this.reader.opening(run.no, heritage.round)
    return { ...heritage, payloadDigest: digestJson(JSON.parse(payload)) }
  }

  async #ofRound(
    related: RelatedRun,
    round: number,
    depth: number,
    isWanted: (node: string) => boolean
  ): Promise<InheritedKeys> {
    const { opening, plan, steps, carried } = related.rounds.get(round)!
    const callers = plan && Callers.of(plan)
    const pins: Array<InheritedKey> = []
    const retired = new Set(opening.heritage?.retired)
    const handOn = (fields: Omit<InheritedKey, "among">) => void pins.push({ ...fields, among: callers!.among(fields) })
    const begunAt = new Set<string | undefined>()
    const handedOnAt = new Set<string>()

    for (const step of steps.values()) {
      const { action, inputDigest, parent } = firstOf(step)
      const { key: id, nodeId: node } = step
      if (node === undefined) continue
      if (parent !== undefined) {
        const isAgain = !hasEverSucceeded(steps.get(outermostKey(steps, id))!)
        if (isAgain && hasEverSucceeded(step) && step.kind === "user") retired.add(id)
        continue
      }
      begunAt.add(node)
      if (hasEverSucceeded(step) || !isWanted(node)) continue
      const given = carried.byNode.get(node)
      const execution = (given?.id === id ? given.execution : undefined) ?? executionIdOf(related.run.id, round)
      handOn({ node, id, action, inputDigest, execution })
      handedOnAt.add(node)
    }

    const stepNodes = new Set(begunAt)
    for (const wait of related.awaited.filter((other) => other.round === round)) {
      const { node } = parseWaitDetail(wait.detail)
      const child = this.family.get(wait.childNo!)
      const id = wait.name.slice("Child/".length)
      begunAt.add(node)
      // With its old key, the step would start a child under this same id, and get the old result. Retiring the id
      // gives it a new run. A run that is named by a key of its own is meant to be found again.
      if (handedOnAt.has(node!) && !child?.run.key) retired.add(id)
      if (node === undefined || stepNodes.has(node) || !child || !isWanted(node) || depth === mostDepth) continue
      const latest = this.#latest(child)
      const heritage = latest && (await this.of(latest, 0, depth + 1))
      if (heritage && !isEmpty(heritage)) handOn({ node, id, action: child.run.flow, child: true, heritage })
    }

    // This run was itself a retry, and ended before it used these keys, so it hands them on.
    for (const unused of opening.heritage?.pins ?? []) {
      const node = carried.ids.get(unused.id)
      if (node === undefined || begunAt.has(node) || steps.has(unused.id) || !isWanted(node)) continue
      pins.push({ ...unused, node })
    }
    return { round, flow: opening.flow, payloadDigest: "", pins, retired: [...retired], later: [] }
  }

  /** A child may have been retried by itself. Its latest retry then has the keys. */
  #latest(related: RelatedRun): RelatedRun | undefined {
    let latest: RelatedRun | undefined = related
    while (latest?.retry) latest = this.family.get(latest.retry.runNo)
    return latest
  }
}
