/** Gathers the keys that steps keep when they run again: in the retried round, in its children, and in later rounds. */
import { digestJson } from "../../../plan/digest.ts"
import { outermostKey } from "../../../store/carried.ts"
import type { WaitDetail } from "../../../store/entries.ts"
import type { InheritedKeys, InheritedKey } from "../../../store/inherited.ts"
import type { Family, RelatedRun } from "../../../store/queries/retry.ts"
import type { Reader } from "../../../store/Reader.ts"
import { executionIdOf } from "../../values/executionIds.ts"
import { Callers } from "../../runtime/round/inheritedKeys.ts"
import { firstOf } from "../../runtime/round/Round.ts"
import { hasEverSucceeded } from "./deeds.ts"

/** Each is copied into every opening above or before it. A step beyond these gets a new key, and so needs consent. */
const mostDepth = 32
const mostLaterRounds = 20

const isEmpty = ({ pins, later }: InheritedKeys) => pins.length === 0 && later.length === 0

export class Bequest {
  constructor(
    readonly reader: Reader,
    readonly family: Family
  ) {}

  /** For a run from this round on. Pins have the node ids of the recorded plans, and hold for the recorded inputs. */
  async of(kin: RelatedRun, round: number, depth = 0, isWanted = (_node: string) => true): Promise<InheritedKeys> {
    const later: Array<InheritedKeys> = [...(kin.rounds.get(kin.run.round)?.opening.heritage?.later ?? [])]
    for (let at = kin.run.round; at > round && later.length < mostLaterRounds; at--) {
      const heritage = await this.#ofRound(kin, at, depth, () => true)
      if (!isEmpty(heritage)) later.unshift(await this.#tied(kin, heritage))
    }
    const heritage = { ...(await this.#ofRound(kin, round, depth, isWanted)), later }
    return isEmpty(heritage) ? heritage : this.#tied(kin, heritage)
  }

  async #tied({ run }: RelatedRun, heritage: InheritedKeys): Promise<InheritedKeys> {
    const { payload } = await this.reader.opening(run.no, heritage.round)
    return { ...heritage, payloadDigest: digestJson(JSON.parse(payload)) }
  }

  async #ofRound(
    kin: RelatedRun,
    round: number,
    depth: number,
    isWanted: (node: string) => boolean
  ): Promise<InheritedKeys> {
    const { opening, plan, steps, carried } = kin.rounds.get(round)!
    const callers = plan && Callers.of(plan)
    const pins: Array<InheritedKey> = []
    const retired = new Set(opening.heritage?.retired)
    const pin = (fields: Omit<InheritedKey, "among">) => void pins.push({ ...fields, among: callers!.among(fields) })
    const begunAt = new Set<string | undefined>()
    const pinnedAt = new Set<string>()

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
      const execution = (given?.id === id ? given.execution : undefined) ?? executionIdOf(kin.run.id, round)
      pin({ node, id, action, inputDigest, execution })
      pinnedAt.add(node)
    }

    const stepNodes = new Set(begunAt)
    for (const wait of kin.awaited.filter((other) => other.round === round)) {
      const { node } = JSON.parse(wait.detail ?? "{}") as WaitDetail
      const child = this.family.get(wait.childNo!)
      const id = wait.name.slice("Child/".length)
      begunAt.add(node)
      // The step would derive this id again, and get the old run's result. A run that is named by a key is meant to.
      if (pinnedAt.has(node!) && !child?.run.key) retired.add(id)
      if (node === undefined || stepNodes.has(node) || !child || !isWanted(node) || depth === mostDepth) continue
      const latest = this.#latest(child)
      const heritage = latest && (await this.of(latest, 0, depth + 1))
      if (heritage && !isEmpty(heritage)) pin({ node, id, action: child.run.flow, child: true, heritage })
    }

    // This run was a retry, and did not come as far as these.
    for (const unused of opening.heritage?.pins ?? []) {
      const node = carried.ids.get(unused.id)
      if (node === undefined || begunAt.has(node) || steps.has(unused.id) || !isWanted(node)) continue
      pins.push({ ...unused, node })
    }
    return { round, flow: opening.flow, payloadDigest: "", pins, retired: [...retired], later: [] }
  }

  /** A child that has had retries of its own may have used its keys there. */
  #latest(kin: RelatedRun): RelatedRun | undefined {
    let latest: RelatedRun | undefined = kin
    while (latest?.retry) latest = this.family.get(latest.retry.runNo)
    return latest
  }
}
