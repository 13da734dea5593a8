/** Plays one scenario to its end, with a crash at one commit boundary, and a patient operator. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as TestClock from "effect/testing/TestClock"
import { Action } from "../../../flow/index.ts"
import { crashLoopAfter } from "../../../store/commands/recover.ts"
import type { RepeatChoice } from "../../../store/commands/repeat.ts"
import { unknownSteps } from "../../../store/commands/unknown.ts"
import type { Database, PrismaClient } from "../../../store/database/Database.ts"
import { hasEnded, type HeldStep, type QuarantineDetail } from "../../../store/entries.ts"
import { suspectAfter } from "../../../store/status/index.ts"
import type { Change } from "../../../store/write/changes.ts"
import { recheckPrefix } from "../../runtime/races/rivalChildren.ts"
import { Workspace } from "../../workspace/Workspace.ts"
import { Approver } from "./Approver.ts"
import { Deploys } from "./Deploys.ts"
import { Files } from "./files.ts"
import type { Killer, Side } from "./killers.ts"
import { type Fate, Life } from "./Life.ts"
import { batchAction, movedAction } from "./patterns.ts"
import { partsOf, pick, type Random, type Scenario, seeded, type StepShape } from "./scenario.ts"
import { Witness } from "./Witness.ts"

const runId = "run"
const by = { actor: "operator" }
const mostMoves = 400

export class Trial {
  readonly witness: Witness
  commits = 0
  crashes = 0
  #life!: Life
  #serial = 0
  #stepsInFlight = 0
  readonly #random: Random
  readonly #files = new Files()
  #cause = { name: "start", commits: 0 }
  readonly #deploys: Deploys
  readonly #approver: Approver

  constructor(
    readonly base: Context.Context<Database>,
    readonly client: PrismaClient,
    readonly scenario: Scenario,
    seed: number,
    readonly killer: Killer,
    readonly sabotage: Fate["sabotage"]
  ) {
    this.witness = new Witness(client)
    this.#random = seeded(~seed)
    this.#deploys = new Deploys(scenario, (step, input) => this.#work(step, input))
    this.#approver = new Approver(this.witness, this.#random)
  }

  async play(): Promise<void> {
    try {
      await this.#restart()
      for (let moves = 0; ; moves++) {
        await this.#life.settle()
        this.witness.hold(moves < mostMoves, "The run does not finish")
        this.witness.throwIfBroken()
        if (this.#life.isDead) {
          this.crashes++
          await this.#restart()
        } else if (!(await this.#move())) break
      }
      await this.witness.checkRecord(runId)
      await this.witness.checkEnd()
      this.witness.throwIfBroken()
    } finally {
      await this.#life.kill()
    }
  }

  async #restart(): Promise<void> {
    if (this.commits > 0) {
      await this.#life.kill()
      await this.witness.checkRecord(runId)
    }
    this.#deploys.isDeployed ||= this.commits > 0 && this.#isDeployDue()
    const { version, flows } = this.#deploys.load()
    const life = new Life(
      this.base,
      Layer.provideMerge(flows, this.#files.layer),
      {
        onCommit: (batch) => this.#onCommit(batch),
        sabotage: this.sabotage
      },
      this.scenario.maxActiveRuns,
      version
    )
    this.#life = life
    this.#stepsInFlight = 0
    this.#cause = { name: "start", commits: 0 }
    await life.begin()
  }

  #isDeployDue(): boolean {
    return this.#deploys.isDue(this.witness.calls.length + this.#approver.reads)
  }

  #work(step: StepShape, input: unknown) {
    return Effect.gen({ self: this }, function* () {
      const life = this.#life
      if (life.isDead) return yield* Effect.never
      const attempt = yield* Action.CurrentAttempt
      const call = { step, input, attempt, value: `${step.name}#${this.#serial++}`, fails: attempt <= step.failures }
      this.witness.called({ ...call, key: (yield* Action.CurrentInvocationKey)! })
      if (step.tier === "compensable") {
        const files = this.#files.at(yield* Workspace.directory)
        this.witness.hold(!files.has(step.name), `${step.name} found what its last attempt had written`)
        files.add(step.name)
      }
      life.stir()
      this.#stepsInFlight++
      const leave = Effect.sync(() => life.isDead || this.#stepsInFlight--)
      yield* Effect.ensuring(step.takesMillis > 0 ? Effect.sleep(step.takesMillis) : Effect.void, leave)
      return call.fails ? yield* Effect.fail(call.value) : call.value
    })
  }

  #onCommit(batch: ReadonlyArray<Change>): Side | undefined {
    const number = ++this.commits
    const { acknowledged } = this.witness
    const command = this.scenario.commands.get(number)
    if (command === "cancel") this.#cancel()
    if (command === "quarantine") {
      this.#life.command(
        (control) => control.quarantine(runId, { ...by, reason: "A look" }),
        () => (acknowledged.quarantine = true)
      )
    }
    const signal = [...partsOf(this.scenario.flow)].find((shape) => shape.kind === "signal")
    if (command === "signal" && signal) this.#signal(runId, signal.name)
    if (
      this.scenario.isEager &&
      batch.some((change) => change._tag === "PutWait" && change.wait.reason === "approval")
    ) {
      // This reads after the commit, as both queue for one connection.
      const questions = Effect.promise(() =>
        this.client.wait.findMany({ where: { state: "open", reason: "approval" } })
      )
      this.#life.command(() =>
        Effect.map(Effect.andThen(Effect.yieldNow, questions), (open) => open.forEach(({ id }) => this.#answer(id)))
      )
    }
    return this.killer.strikes({ number, batch, cause: `${this.#cause.name}/${this.#cause.commits++}` })
  }

  #answer(waitId: number): void {
    const value = `answer ${this.#serial++}`
    this.#life.command(
      (control) => this.#approver.answer(control, waitId, value),
      () => this.witness.acknowledged.values.add(value)
    )
  }

  #cancel(): void {
    this.#life.command(
      (control) => control.cancel(runId, by),
      () => (this.witness.acknowledged.cancel = true)
    )
  }

  #signal(id: string, name: string): void {
    const value = `signal ${this.#serial++}`
    this.#life.command(
      (control) => control.signal(id, name, value, by),
      () => this.witness.acknowledged.values.add(value)
    )
  }

  /** Looks at a quiet engine, and does one thing that a person would. Gives false when all runs have ended. */
  async #move(): Promise<boolean> {
    const { client, witness } = this
    const all = await client.run.findMany({
      select: { no: true, id: true, status: true, round: true, owner: true, unknownOutcomes: true, crashes: true }
    })
    if (all.length === 0) {
      const request = { flow: this.scenario.flow.tag, id: runId, payload: { input: "start" } }
      this.#life.command(
        (control) => control.start(request, by),
        () => (witness.acknowledged.start = true)
      )
      return true
    }
    const runs = all.filter(({ status }) => !hasEnded(status))
    if (runs.length === 0) return false
    const waits = await client.wait.findMany({ where: { state: "open" } })
    const driven = runs.filter(({ owner }) => owner).length
    const mayBeReworded = this.scenario.deploy === "other amount" && !this.#deploys.isDeployed
    const moves: Array<readonly [name: string, make: () => unknown]> = []
    for (const run of runs) {
      const shown = waits.filter(({ runNo, reason }) => runNo === run.no && reason !== null)
      const waitsItsTurn = driven >= (run.crashes >= suspectAfter ? 1 : this.scenario.maxActiveRuns)
      witness.hold(run.status !== "pending" || waitsItsTurn, "A run is pending, and nothing drives it")
      witness.hold(run.status !== "suspended" || shown.length > 0, "A run is parked, and shows no reason")
      if (run.status === "quarantined")
        moves.push([`recover ${run.no} ${run.unknownOutcomes}`, () => this.#recover(run)])
      for (const { id, name, reason } of shown) {
        if (reason === "approval") moves.push([name, () => this.#answer(id)])
        if (reason === "approval" && mayBeReworded && !this.#approver.hasOpen(id))
          moves.push([`read ${name}`, () => this.#life.command((control) => this.#approver.read(control, id))])
        if (reason === "event") moves.push([name, () => this.#signal(run.id, name.slice("WaitFor/".length))])
      }
    }
    // A cancelled child is in no quarantine, but a join still waits to learn what its cut-off step did.
    if (waits.some(({ name }) => name.startsWith(recheckPrefix))) {
      for (const run of all.filter(({ status, unknownOutcomes }) => hasEnded(status) && unknownOutcomes > 0)) {
        const [key] = (await unknownSteps(client, run.no)).keys()
        moves.push([`decide ${run.no} ${run.unknownOutcomes}`, () => this.#decide(run.id, key!)])
      }
    }
    const timePasses = this.#stepsInFlight > 0 || driven > 0 || waits.some(({ dueAt }) => dueAt)
    const letTimePass = () =>
      Effect.runPromiseWith(this.base)(TestClock.adjust(pick(this.#random, [1_000, 50_000, 130_000])))
    if (timePasses) moves.push([`time ${waits.map(({ dueAt }) => dueAt).join()}`, letTimePass])
    witness.hold(moves.length > 0, "A run waits for something that cannot come")
    witness.throwIfBroken()
    if (this.#isDeployDue()) moves.push(["deploy", () => this.#restart()])
    if (this.#deploys.mayRegroup) {
      const run = pick(this.#random, runs)
      moves.push(["regroup", async () => this.#deploys.regroup(await this.#flowOf(run))])
    }
    const [name, make] = pick(this.#random, moves)
    this.#cause = { name, commits: 0 }
    await make()
    return true
  }

  async #flowOf({ no, round }: { readonly no: number; readonly round: number }): Promise<string> {
    const opening = await this.client.entry.findFirstOrThrow({ where: { runNo: no, round, seq: 0 } })
    return (JSON.parse(opening.data) as { flow: string }).flow
  }

  /** Gives whether the hold is settled by a decision. If not, the code is to be taken back. */
  #decideRepeat(id: string, { message, steps }: QuarantineDetail): boolean {
    const { deploy } = this.scenario
    const [{ key, action, earlier }] = steps as [HeldStep]
    // Every fee has the same input, so one that follows a fee on another side of a race is rightly put to a person.
    const isRacedFee = action === "fee" && message.includes("another side of a race")
    const mayRepeat =
      isRacedFee || (action === movedAction ? deploy === "call moved" : action === batchAction && deploy !== "same")
    this.witness.hold(mayRepeat, `A step that repeats nothing is held: ${message}`)
    const choices = ["run", earlier!.hasResult ? "reuse" : "run", undefined] as const
    // No deploy has led to that hold, so there is no code to take back.
    const decision = isRacedFee ? "run" : pick<RepeatChoice | undefined>(this.#random, choices)
    if (decision === undefined) return false
    this.#life.command((control) => control.decideRepeat(id, [key], decision, by))
    // A decision may be written though a crash keeps it from being acknowledged.
    if (decision === "run") this.witness.consents++
    return true
  }

  /** Says truthfully what a step with an unknown outcome did. */
  #decide(id: string, key: string): void {
    // An undo that has failed is tried again under the same key, so an earlier call says nothing of the latest.
    const call = this.witness.calls.findLast((made) => made.key === key)
    const decision = !call
      ? { _tag: "did_not_happen" as const }
      : call.fails
        ? { _tag: "fail" as const }
        : { _tag: "happened" as const, result: call.value }
    this.#life.command((control) => control.decide(id, key, decision, by))
  }

  async #recover(run: {
    readonly no: number
    readonly id: string
    readonly round: number
    readonly owner: string | null
  }) {
    const { client, witness } = this
    const causes = await client.quarantine.findMany({ where: { runNo: run.no } })
    const has = (cause: string) => causes.find((held) => held.cause === cause)
    witness.hold(causes.length > 0, "A run is in quarantine, and shows no cause")
    witness.hold(
      !has("evidence_corrupt") &&
        (!has("crash_loop") || (this.crashes >= crashLoopAfter && has("crash_loop")!.detail.includes("process died"))),
      `A sound run is in quarantine: ${causes[0]?.detail}`
    )

    const unknown = has("outcome_unknown")
    if (unknown) {
      const [step] = (JSON.parse(unknown.detail) as QuarantineDetail).steps!
      return this.#decide(run.id, step!.key)
    }
    if (has("undo_failed") && this.#random(3) === 0) {
      return this.#life.command((control) => control.skipUndo(run.id, run.round, { ...by, reason: "By hand" }))
    }
    const changed = has("plan_changed")
    const repeat = has("may_repeat")
    if (repeat && this.#decideRepeat(run.id, JSON.parse(repeat.detail) as QuarantineDetail)) return
    const { deploy, hasImpureBodies } = this.scenario
    if (changed && hasImpureBodies) this.#deploys.regroup(await this.#flowOf(run))
    else if (changed || repeat) {
      witness.hold(
        repeat || (deploy !== "same" && deploy !== "harmless"),
        `Unchanged code was found not to fit: ${changed?.detail}`
      )
      if (!this.#deploys.rollBack(await this.#flowOf(run))) return this.#cancel()
      await this.#restart()
    }
    if (run.id === runId) witness.acknowledged.quarantine = false
    this.#life.command((control) => control.resume(run.id, by))
  }
}
