/** Takes a random plan through random events, and at random points holds a preview against what its command then does. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as TestClock from "effect/testing/TestClock"
import { FlowInstance } from "../../../../flow/FlowRuntime/instance.ts"
import { Action, RetryPolicy } from "../../../../flow/index.ts"
import { earlyEndOf } from "../../../../store/commands/completeWaitEarly.ts"
import { hasEnded } from "../../../../store/entries.ts"
import { Files } from "../../../simulation/test-support/files.ts"
import { layerOf } from "../../../simulation/test-support/flows.ts"
import { Life } from "../../../simulation/test-support/Life.ts"
import { partsOf, pick, plainScenarioOf, seeded, shapes } from "../../../simulation/test-support/scenario.ts"

const id = "run"
const by = { actor: "operator" }
const mostMoves = 25

/** An inline action, which its step dispatches before it does its own work. */
const innerShape = (random, { name }) => ({
  name: `inside-${name}`,
  tier: pick(random, ["sealed", "irreversible", "irreversible"]),
  idempotencyKey: pick(random, [undefined, undefined, name]),
  failures: pick(random, [0, 1, 1, 2]),
  backoffMillis: pick(random, [undefined, undefined, 60_000])
})

export class Walkabout {
  commits = 0
  /** The calls of steps since the last command that was previewed. */
  calls = []
  #life
  #isChanged = false
  #holdAt
  /** While it is closed, the root's slow steps stay in flight. */
  readonly #gate = Latch.makeUnsafe(false)
  readonly #files = new Files()
  readonly #random
  readonly #parksOnFailure
  readonly scenario

  constructor(
    readonly base,
    readonly client,
    seed
  ) {
    const random = (this.#random = seeded(seed))
    // A short backoff is over within `settle`, and no timer is.
    const paced = (key, value) => (key === "backoffMillis" && value === 100 ? 1 : key === "millis" ? 50_000 : value)
    const flow = JSON.parse(JSON.stringify(shapes(random)(2 + random(7))), paced)
    // Few random plans have much that follows a question, so some are put behind one, and a signal.
    const gates = pick(random, [[], [], [], ["question"], ["signal", "question"]])
    for (const kind of gates) flow.body = { kind: "andThen", parts: [{ kind, name: `first-${kind}` }, flow.body] }
    for (const shape of partsOf(flow)) {
      // An async step always has a backoff, which would otherwise outlast `settle`.
      if (shape.kind === "step" && shape.isAsync) shape.backoffMillis ??= 1
      if (shape.kind === "step" && !shape.nested && random(3) === 0) shape.inner = innerShape(random, shape)
    }
    this.scenario = { ...plainScenarioOf(seed), flow }
    this.#parksOnFailure = random(3) === 0
    this.#holdAt = 1 + random(4)
  }

  #inline({ failures, backoffMillis: ms, ...declared }) {
    const execute = Effect.flatMap(Action.CurrentAttempt, (attempt) => {
      const fails = attempt <= failures
      this.calls.push({ action: declared.name, fails })
      return fails ? Effect.fail(declared.name) : Effect.void
    })
    const retryPolicy = ms && RetryPolicy.make({ initialMs: ms, factor: 1, maxMs: ms, maxAttempts: 2 })
    return Action.make({ ...declared, error: Schema.String, retryPolicy, execute })
  }

  #work(step) {
    return Effect.gen({ self: this }, function* () {
      const life = this.#life
      if (life.isDead) return yield* Effect.never
      const fails = (yield* Action.CurrentAttempt) <= step.failures
      const call = { action: step.nested ? `around-${step.name}` : step.name, fails }
      life.stir()
      // A body that waits for its inner action is entered at every drive, and does no work of its own until then.
      if (step.inner) yield* this.#inline(step.inner)
      this.calls.push(call)
      if (step.takesMillis > 0 && (yield* FlowInstance).lineageId === id && !Latch.isOpen(this.#gate)) {
        yield* this.#gate.await
        this.calls.push({ ...call, wasInFlight: true })
      }
      return fails ? yield* Effect.fail(step.name) : step.name
    })
  }

  async #restart() {
    await this.#life?.kill()
    const outside = {
      work: (step) => this.#work(step),
      isChanged: () => isChanged,
      parksOnFailure: this.#parksOnFailure
    }
    const isChanged = this.#isChanged
    const onCommit = () => {
      if (++this.commits === this.#holdAt) this.#life.command((control) => this.#hold(control))
      return undefined
    }
    const flows = Layer.provideMerge(layerOf(this.scenario, outside), this.#files.layer)
    this.#life = new Life(this.base, flows, { onCommit, sabotage: undefined }, 1_000)
    await this.#life.begin()
  }

  #hold(control) {
    return control.quarantine(id, { ...by, reason: "A look" })
  }

  #pass(millis) {
    return Effect.runPromiseWith(this.base)(TestClock.adjust(millis))
  }

  async #settle() {
    for (let before; before !== this.commits;) {
      await this.#life.settle()
      before = this.commits
      await this.#pass(1)
      await this.#life.settle()
    }
  }

  /** Gives the result of a command, or its refusal. */
  #ask(give) {
    return new Promise((resolve) =>
      this.#life.command((control) => Effect.map(Effect.exit(give(control)), resolve))
    ).then((exit) =>
      exit._tag === "Success"
        ? exit.value
        : (exit.cause.reasons[0].error ?? Promise.reject(exit.cause.reasons[0].defect))
    )
  }

  async #move() {
    const runs = (await this.client.run.findMany()).filter(({ status }) => !hasEnded(status))
    const open = await this.client.wait.findMany({ where: { state: "open", reason: "approval" } })
    const signals = [...partsOf(this.scenario.flow)].filter(({ kind }) => kind === "signal")
    const moves = [
      () => this.#pass(pick(this.#random, [50_000, 130_000])),
      () => this.#ask((control) => this.#hold(control)),
      () => this.#restart(),
      () => ((this.#isChanged = !this.#isChanged), this.#restart()),
      ...open.map((wait) => () => this.#ask((control) => control.answer(wait.id, "yes", by))),
      ...signals.map(
        ({ name }) =>
          () =>
            this.#ask((control) => control.signal(pick(this.#random, runs).id, name, name, by))
      )
    ]
    for (const run of runs) {
      const held = await this.client.quarantine.findFirst({ where: { runNo: run.no, cause: "outcome_unknown" } })
      const decision = pick(this.#random, [{ _tag: "did_not_happen" }, { _tag: "happened", result: "done" }])
      if (held)
        moves.push(() =>
          this.#ask((control) => control.decide(run.id, JSON.parse(held.detail).steps[0].key, decision, by))
        )
      else if (run.id !== id) moves.push(() => this.#ask((control) => control.resume(run.id, by)))
    }
    await pick(this.#random, moves)()
  }

  /** An answer, a resume, or the early end of a wait, as the run that it is for, its preview and the command itself. */
  async #chooseCommand(root) {
    const questions = await this.client.wait.findMany({ where: { state: "open", reason: "approval" } })
    if (questions.length > 0 && this.#random(3) > 0) {
      const wait = pick(this.#random, questions)
      return {
        run: await this.client.run.findUniqueOrThrow({ where: { no: wait.runNo } }),
        look: (control) => Effect.map(control.foresee(wait.id, "yes"), (forecast) => ({ forecast })),
        give: (control) => control.answer(wait.id, "yes", by)
      }
    }
    const waits = await this.client.wait.findMany({ where: { runNo: root.no, state: "open" } })
    const wait = root.status === "quarantined" ? undefined : waits.find((one) => earlyEndOf(one))
    if (root.status === "running" && !wait) return undefined
    return {
      run: root,
      look: (control) =>
        Effect.map(wait ? control.previewEarlyEnd(id, wait.id) : control.previewResume(id), (preview) => ({
          preview
        })),
      give: (control, { preview: { state } }) =>
        wait ? control.endWaitEarly(earlyEndOf(wait), id, wait.id, by, state) : control.resume(id, by, state)
    }
  }

  async #previewAndGive(root) {
    const command = await this.#chooseCommand(root)
    if (!command) return undefined
    const { run, look, give } = command
    const recorded = await this.client.entry.findMany({ where: { kind: "outcome" } })
    const ownRound = recorded.filter(({ runNo, round }) => runNo === run.no && round === run.round)
    const onRecord = new Set(ownRound.map(({ data }) => JSON.parse(data).action))
    const quiet = this.commits
    this.calls = []
    const shown = await this.#ask(look)
    await this.#life.settle()
    const sideEffects = this.commits - quiet + this.calls.length

    const refusal = await this.#ask((control) => give(control, shown))
    this.#gate.openUnsafe()
    await this.#settle()
    this.#gate.closeUnsafe()
    const known = new Set(recorded.map((entry) => `${entry.runNo}/${entry.round}/${entry.seq}`))
    const outcomes = (await this.client.entry.findMany({ where: { kind: "outcome" } }))
      .filter((entry) => !known.has(`${entry.runNo}/${entry.round}/${entry.seq}`))
      .map((entry) => ({ ...JSON.parse(entry.data), runNo: entry.runNo, round: entry.round }))
    const after = await this.client.run.findUniqueOrThrow({ where: { no: run.no } })
    const causes = (await this.client.quarantine.findMany({ where: { runNo: run.no } })).map(({ cause }) => cause)
    return {
      run,
      ...shown,
      wasBusy: root.status === "running" || run.status === "running",
      onRecord,
      sideEffects,
      refusal,
      calls: this.calls,
      outcomes,
      status: after.status,
      causes
    }
  }

  /** Gives each preview, with what followed it. */
  async *play() {
    try {
      await this.#restart()
      const payload = { input: "start" }
      await this.#ask((control) => control.start({ flow: this.scenario.flow.tag, id, payload }, by))
      for (let moves = 0; moves < mostMoves; moves++) {
        await this.#settle()
        this.#holdAt = undefined
        const run = await this.client.run.findUniqueOrThrow({ where: { id } })
        if (hasEnded(run.status)) return
        const seen = this.#random(2) === 0 ? await this.#previewAndGive(run) : undefined
        if (seen) yield seen
        else {
          this.#holdAt = this.#random(2) === 0 ? this.commits + 1 + this.#random(3) : undefined
          await this.#move()
        }
      }
    } finally {
      await this.#life.kill()
    }
  }
}
