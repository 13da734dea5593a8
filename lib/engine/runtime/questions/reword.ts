/** Keeps an open question worded and routed as the loaded code would ask it. */
import * as Effect from "effect/Effect"
import { resume } from "../../../store/commands/resume.ts"
import { hasSameRouting, reword, type Rewording } from "../../../store/commands/reword.ts"
import type { Question } from "../../../store/entries.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import { type Events, watchRuns } from "../../cluster/Events.ts"
import { rehearse } from "../changedCode/rehearse.ts"
import { loadedAt } from "../code/Registry.ts"
import type { Environment } from "../Environment.ts"
import { openRound } from "../round/openRound.ts"
import type { Round } from "../round/Round.ts"
import { detailOf } from "../round/Waits.ts"
import { inputsAfterQuestion } from "./inputsAhead.ts"
import { memoPerCode } from "./memo.ts"
import { addressIn, isQuestion, questionsOf, recordedAddress } from "./RoundQuestions.ts"
import { isSameWording } from "./sameWording.ts"
import { secondWording } from "./secondBuild.ts"

type Asked = Rewording["wording"]

/** The command that makes an open question as the running code asks it, unless it is so already. */
const rewording = (round: Round, wait: WaitState, wording: Asked, epoch: number, isDriver: boolean) => {
  const { env, address, nodes, passwords } = round
  const { question, node, inputsAhead } = detailOf(wait)
  const isInPlan = questionsOf(round).askerOf(question!.name, addressIn(wait))?.node !== undefined
  const isNewWording = !isSameWording(question!, wording, () => (isInPlan ? secondWording(nodes, node) : undefined))
  if (!isNewWording && hasSameRouting(question!, wording)) return undefined
  return reword({
    runId: address.runId,
    round: address.ordinal,
    name: wait.name,
    wording,
    isNewWording,
    inputsAhead: inputsAfterQuestion(nodes, node, wording, inputsAhead),
    passwords: passwords.all,
    code: env.registry.code,
    epoch,
    isDriver,
    at: env.now()
  })
}

/** What a question's wait records when it is opened. */
export const questionDetail = (round: Round, name: string, node: string | undefined, question: Question) => {
  const known = round.waits.get(name)
  if (known?.state === "open" && known.reason !== null) return {}
  const lastAttempt = questionsOf(round).shown(addressIn({ name }) ?? "")
  const inputsAhead = inputsAfterQuestion(round.nodes, node, question, lastAttempt?.detail.inputsAhead)
  return { question, wordedBy: round.env.registry.code, inputsAhead }
}

/** For the step with this key, when it finds its question open. */
export const rewordInDrive = (round: Round, key: string, name: string, asked: Asked): Effect.Effect<void> => {
  const { waits } = round
  const wait = waits.get(name)
  const shown = wait?.state === "open" ? detailOf(wait).question : undefined
  if (!wait || !shown || questionsOf(round).askerOf(shown.name, addressIn(wait))?.key !== key) return Effect.void
  const command = rewording(round, wait, asked, round.address.lease.epoch, true)
  if (!command) return Effect.void
  return Effect.map(round.journal.command(command), (detail) => detail && waits.amend(name, detail)).pipe(
    Effect.uninterruptible
  )
}

export interface RefreshParts extends Environment {
  readonly writer: Writer
  readonly events: Events
}

/** How long a reader waits for a run's driver to come to the question. */
const driverTimeoutMs = 2_000

/** Only a step's own code knows how it words a question. Any wake enters a step that waits, so one more does no harm. */
const wakeToReword = async ({ writer, reader, events, now }: RefreshParts, runId: string, epoch: number) => {
  if ((await writer.command(resume(runId, true, { at: now() }))) !== undefined) return
  await new Promise<void>((resolve) => {
    const finish = () => {
      clearTimeout(timer)
      stopWatching()
      resolve()
    }
    const finishIfDriven = () =>
      void reader.run({ id: runId }).then((run) => {
        if (!run || (run.epoch > epoch && run.owner === null)) finish()
      }, finish)
    const timer = setTimeout(finish, driverTimeoutMs)
    const stopWatching = watchRuns(events, finishIfDriven)
    finishIfDriven()
  })
}

const isAskedInStep = ({ history }: Round, address: string | undefined) =>
  [...history.steps.values()].some(
    (step) => isQuestion(step) && step.attempts[0]!.data.parent !== undefined && recordedAddress(step) === address
  )

/** A refresh may wake the run, which makes an open page read its task again. This keeps that from going on forever. */
const refreshed = memoPerCode<number, true>(10_000)

/**
 * Brings a question up to date before someone reads or answers it. Each loaded code does this once at most, and never
 * after newer code has. Otherwise an impure body, or a rolling deploy, could reword it at every read.
 */
const refresh = Effect.fnUntraced(function* (parts: RefreshParts, waitId: number) {
  const { reader, registry, writer } = parts
  const { code } = registry
  const done = refreshed(parts)
  if (done.has(waitId)) return
  const wait = yield* Effect.promise(() => reader.wait(waitId))
  const { question, wordedBy = "" } = wait?.state === "open" ? detailOf(wait) : {}
  if (!wait || !question || wordedBy === code || loadedAt(wordedBy) > loadedAt(code)) return
  const run = yield* Effect.promise(() => reader.run({ no: wait.runNo }))
  if (!run || run.owner !== null || (run.code === code && run.status === "suspended")) return
  const { address: place, stored, registration } = yield* openRound(parts, { ...run, round: wait.round }, wait)
  if (!registration) return

  const { round, broken, quarantine } = yield* rehearse(parts, place, stored, registration, { isPreview: true })
  const address = addressIn(wait)
  const asker = [...round.withItems()].find((one) => questionsOf(one).askerOf(question.name, address)) ?? round
  const call = questionsOf(asker).askerOf(question.name, address)
  const command = call && rewording(asker, wait, call.asking, run.epoch, false)
  if (command) yield* Effect.promise(() => writer.command(command))
  const mayWake =
    !call &&
    run.status === "suspended" &&
    !broken &&
    !quarantine &&
    [...round.withItems()].some((one) => isAskedInStep(one, address))
  if (mayWake) yield* Effect.promise(() => wakeToReword(parts, run.id, run.epoch))
  done.set(waitId, true)
})

/** A damaged record or a failing store leaves the question as it is. The run is then held to the wording that it shows. */
export const refreshQuestion = (parts: RefreshParts, waitId: number): Effect.Effect<void> =>
  Effect.catchDefect(refresh(parts, waitId), (defect) => Effect.logDebug("A question could not be refreshed", defect))
