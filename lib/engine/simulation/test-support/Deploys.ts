/** Which version of a scenario's code is loaded, and what its impure parts read. */
import { layerOf } from "./flows.ts"
import type { Outside } from "./Outside.ts"
import { type Scenario, tagsOf } from "./scenario.ts"

const mostRollbacks = 6
const mostRegroupings = 2

const toggle = <A>(set: Set<A>, value: A) => set.delete(value) || set.add(value)

export class Deploys {
  isDeployed = false
  #rollbacks = 0
  #regroupings = 0
  #coin = false
  /** The flows whose impure body now builds its other plan. */
  readonly #regrouped = new Set<string>()
  /** The flows whose code differs from what the last deploy made of all the others. */
  readonly #rolledBack = new Set<string>()
  readonly #versions = new Map<string, ReturnType<typeof layerOf>>()

  constructor(
    readonly scenario: Scenario,
    readonly work: Outside["work"]
  ) {}

  /** `events` counts the steps that have run and the questions that have been read. */
  isDue(events: number): boolean {
    return !this.isDeployed && this.scenario.deploy !== "same" && events >= this.scenario.deployAfter
  }

  load() {
    const [isDeployed, rolledBack] = [this.isDeployed, new Set(this.#rolledBack)]
    const version = JSON.stringify([isDeployed, [...rolledBack]])
    const flows =
      this.#versions.get(version) ??
      layerOf(this.scenario, {
        isChanged: (tag) => isDeployed !== rolledBack.has(tag),
        work: this.work,
        coin: () => (this.#coin = !this.#coin),
        isRegrouped: (tag) => this.#regrouped.has(tag)
      })
    this.#versions.set(version, flows)
    return { version, flows }
  }

  get mayRegroup(): boolean {
    return this.scenario.hasImpureBodies && this.#regroupings < mostRegroupings
  }

  /** Has an impure body build its other plan from now on, as when a cutoff passes. */
  regroup(flow: string): void {
    this.#regroupings++
    toggle(this.#regrouped, flow)
  }

  /**
   * Changes a flow's code back, or forth again. A deploy that concerns several flows at once is taken back as a whole,
   * and a run with answers or steps from both versions may then fit neither. Gives false when it is time to give up.
   */
  rollBack(flow: string): boolean {
    const { deploy, flow: root } = this.scenario
    const isWhole = deploy === "call moved" || deploy === "other amount"
    if (isWhole && this.#rollbacks++ >= mostRollbacks) return false
    for (const tag of isWhole ? tagsOf(root) : [flow]) toggle(this.#rolledBack, tag)
    return true
  }
}
