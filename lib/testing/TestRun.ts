/** One run, as a test sees and steers it. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import { inspect } from "node:util"
import { Questions } from "../engine/commands/Questions.ts"
import { RunCommands } from "../engine/commands/RunCommands.ts"
import type * as Flow from "../flow/Flow/model.ts"
import { FlowRuntime } from "../flow/FlowRuntime/port.ts"
import { revisionOf } from "../flow/human/wording.ts"
import { present } from "../operator/present.ts"
import { findMissedRollbacks } from "../operator/run/rollbacks.ts"
import { listUndos } from "../operator/run/undos.ts"
import { requireRun } from "../operator/search/runList.ts"
import { requireFit } from "../operator/tasks/answers.ts"
import { itemsAround } from "../plan/stepNames.ts"
import type { Json, QuarantineCause, Question, RunStatus } from "../store/entries.ts"
import type { Stage } from "./Stage.ts"
import { describeFamily, readFamily, readStanding, type Standing } from "./standing.ts"

/** A question that is open. */
export interface TestQuestion extends Question {
  /** The run that asks it. */
  readonly runId: string
  /** The index of the innermost `forEach` item that asks it. */
  readonly item?: number
  readonly deadline?: Date
  /**
   * An answer that does not fit is refused with the code `invalid_answer`, and spends no attempt. If the question has
   * been reworded since it was read, the code is `question_changed`.
   */
  answer(value: Json): Promise<void>
}

/** Something that a run waits for. */
export interface TestWait {
  /** `approval`, `event`, `timer`, `retry`, `child`, `failure`, or a reason that the flow gave. */
  readonly reason: string
  /** The name of the question, the signal, the action or the child's flow. */
  readonly name?: string
  /** The index of the innermost `forEach` item that waits. */
  readonly item?: number
  readonly wakeAt?: Date
  /** The failure that led to it. */
  readonly message?: string
}

/** An undo of a run. */
export interface TestUndo {
  /** The action or flow that it undoes. */
  readonly action?: string
  readonly state: "owed" | "undoing" | "failed" | "undone" | "skipped"
}

/** A run. A command that the API would refuse rejects with an error that has the API's `code` and `message`. */
export interface TestRun<Success, Error> {
  readonly id: string
  status(): Promise<RunStatus>
  /** The run's result. It rejects with the run's error, or with `RunNotFinished` if it has not ended. */
  result(): Promise<Success>
  /** The typed error that the run failed with. It rejects if the run came to anything else. */
  error(): Promise<Error>
  /** The open questions of this run and of all the runs beneath it. */
  questions(): Promise<Array<TestQuestion>>
  /** The only open question, or the only one of this name. */
  question(name?: string): Promise<TestQuestion>
  /** Answers the only open question, or the only one of this name and `item`. A reworded one must be read first. */
  answer(
    value: Json,
    options?: { readonly name?: string | undefined; readonly item?: number | undefined }
  ): Promise<void>
  /** Completes this run's `WaitFor` of that name. A signal that comes early is kept. */
  signal(name: string, value?: Json): Promise<void>
  /** What this run waits for. */
  waits(): Promise<Array<TestWait>>
  /** Why this run is in quarantine. Empty if it is not. */
  quarantine(): Promise<Array<{ readonly cause: QuarantineCause; readonly message: string }>>
  /** The actions whose rollbacks were due when it ended and did not run, as after a restart. A person would be told. */
  missedRollbacks(): Promise<Array<string>>
  /** Its undos in the order in which they run: those that have begun, and those that a failure or a cancel would run. */
  undos(): Promise<Array<TestUndo>>
  /** Says that the undo which holds it is dealt with by hand, so that it goes on with the rest. `resume` tries it again. */
  skipUndo(): Promise<void>
  /** Resumes it, as an operator would. */
  resume(): Promise<void>
  /** Settles the steps that hold it as `may_repeat`: they `run`, or `reuse` the result of the earlier call. */
  decideRepeat(decision: "run" | "reuse"): Promise<void>
  /** Cancels it and its children. */
  cancel(): Promise<void>
}

/** A test asked for the outcome of a run that has none yet. The message says what the run waits for. */
export class RunNotFinished extends Error {
  override readonly name = "RunNotFinished"
}

const tester = { actor: "test" }

const dateOf = (millis: number | undefined) => (millis === undefined ? undefined : new Date(millis))

const itemOf = (node: string | undefined) => itemsAround(node).at(-1)?.index

interface Open {
  readonly item: number | undefined
  readonly waitId: number
  readonly runId: string
  readonly question: Question
  readonly wakeAt: number | undefined
  readonly isReworded: boolean
}

const openIn = (stage: Stage, runs: ReadonlyArray<Standing>): Array<Open> =>
  runs.flatMap(({ id: runId, waits }) =>
    waits.flatMap(({ id, node, question, wakeAt, isReworded }) =>
      // A deadline holds even while the run does nothing, as in quarantine.
      !question || (wakeAt ?? Infinity) <= stage.ground.now()
        ? []
        : [{ waitId: Number(id), runId, item: itemOf(node), question, wakeAt, isReworded }]
    )
  )

const answerTo = (stage: Stage, { waitId, question }: Open, value: Json, revision?: string) =>
  stage.run(
    Effect.andThen(
      requireFit(value, question),
      Questions.use(({ answer }) => answer(waitId, value, { ...tester, revision }))
    )
  )

const readQuestion = async (stage: Stage, open: Open): Promise<TestQuestion> => {
  const { waitId, runId, item, question, wakeAt } = open
  const revision = revisionOf(question)
  if (open.isReworded) await stage.run(Questions.use(({ noteRead }) => noteRead(waitId, tester.actor, revision)))
  const answer = (value: Json) => answerTo(stage, open, value, revision)
  return { ...question, ...present({ runId, item, deadline: dateOf(wakeAt) }), answer }
}

export const makeTestRun = <Success, Failure>(stage: Stage, flow: Flow.Any, id: string): TestRun<Success, Failure> => {
  const standing = () => stage.run(readStanding(id))
  const family = () => stage.run(readFamily(id))
  const isAtWork = async () => (await family()).some(({ status }) => status === "running")
  const command = <E>(give: (commands: RunCommands["Service"]) => Effect.Effect<void, E>) =>
    stage.run(RunCommands.use(give))

  const outcome = async () => {
    if (await isAtWork()) await stage.awaitSlowSteps()
    const result = Option.getOrUndefined(await stage.run(FlowRuntime.use((runtime) => runtime.poll(flow, id))))
    if (result?._tag !== "Complete") throw new RunNotFinished(`The run has not ended.${describeFamily(await family())}`)
    if (Exit.isFailure(result.exit) && Cause.hasInterruptsOnly(result.exit.cause))
      throw new Error("The run was cancelled.")
    return result.exit as Exit.Exit<Success, Failure>
  }

  /** With each open question worded as the loaded code would ask it. */
  const refreshedFamily = async () => {
    if (openIn(stage, await family()).length === 0 && (await isAtWork())) await stage.awaitSlowSteps()
    const open = openIn(stage, await family())
    await stage.run(
      Questions.use(({ refreshQuestion }) => Effect.forEach(open, ({ waitId }) => refreshQuestion(waitId)))
    )
    return family()
  }

  const onlyOpen = async (name?: string, item?: number) => {
    const runs = await refreshedFamily()
    const open = openIn(stage, runs).filter(
      (each) => (name ?? each.question.name) === each.question.name && (item ?? each.item) === each.item
    )
    if (open.length === 1) return open[0]!
    const found = `${open.length === 0 ? "no open question" : `${open.length} open questions`}${name === undefined ? "" : ` named "${name}"`}${item === undefined ? "" : ` in item ${item}`}`
    const advice = open.length === 0 ? `It is ${runs[0]!.status}.` : "Name one, or pick one from questions()."
    throw new Error(`The run has ${found}. ${advice}${describeFamily(runs)}`)
  }

  return {
    id,
    status: async () => (await standing()).status,
    result: async () => Effect.runPromise(await outcome()),
    error: async () => {
      const exit = await outcome()
      if (Exit.isSuccess(exit)) throw new Error(`The run did not fail. Its result is ${inspect(exit.value)}.`)
      return Effect.runPromise(Effect.flip(exit))
    },
    questions: async () => Promise.all(openIn(stage, await refreshedFamily()).map((open) => readQuestion(stage, open))),
    question: async (name) => readQuestion(stage, await onlyOpen(name)),
    answer: async (value, { name, item } = {}) => answerTo(stage, await onlyOpen(name, item), value),
    signal: (name, value = null) => command((commands) => commands.signal(id, name, value, tester)),
    waits: async () =>
      (await standing()).waits.map(({ reason, node, signal, subject, wakeAt, message }) =>
        present({ reason, name: signal ?? subject, item: itemOf(node), wakeAt: dateOf(wakeAt), message })
      ),
    quarantine: async () =>
      (await standing()).quarantine.map(({ cause, message }) => ({ cause: cause as QuarantineCause, message })),
    missedRollbacks: async () => {
      const missed = await stage.run(Effect.flatMap(requireRun(id), (run) => findMissedRollbacks(run, Infinity)))
      return missed?.steps.map(({ action }) => action) ?? []
    },
    undos: async () => {
      const { items } = await stage.run(Effect.flatMap(requireRun(id), listUndos))
      return items.map(({ action, state }) => present({ action, state }))
    },
    skipUndo: async () => {
      const { round } = await stage.run(requireRun(id))
      await command((commands) => commands.skipUndo(id, round, { ...tester, reason: "Dealt with by the test" }))
    },
    resume: () => command((commands) => commands.resume(id, tester)),
    decideRepeat: async (decision) => {
      const steps = (await standing()).quarantine.find(({ cause }) => cause === "may_repeat")?.steps ?? []
      const keys = steps.map(({ key }) => key)
      await command((commands) => commands.decideRepeat(id, keys, decision, tester))
    },
    cancel: () => command((commands) => commands.cancel(id, tester))
  }
}
