/** Whether a timer, a signal or a question that the walk has yet to come to would hold it up. */
import * as Predicate from "effect/Predicate"
import { deferred as answerTo } from "../../flow/human/answer.ts"
import { HumanTask, Poll, Sleep, WaitFor } from "../../flow/index.ts"
import type { StoredExit } from "../../store/entries.ts"
import type { Waits } from "../round/Waits.ts"
import { giving, type Prospect, prospects } from "./chance.ts"

type Input = Readonly<Record<string, unknown>>

const ofSleep = ({ millis, until }: Input, waits: Waits) => {
  const left = typeof until === "number" ? until - waits.now() : millis
  if (typeof left !== "number") return prospects.either
  return left > 0 ? prospects.wait : prospects.step
}

/** A signal that came early has been kept. */
const ofSignal = ({ name }: Input, waits: Waits) => {
  if (typeof name !== "string") return prospects.either
  const wait = waits.get(WaitFor.deferred(name).name)
  if (wait?.state !== "done") return prospects.wait
  const exit = JSON.parse(wait.exit!) as StoredExit
  return exit._tag === "Success" ? giving(exit.value) : prospects.failure
}

/** Two questions of one name share an answer. */
const ofQuestion = ({ name, timeoutMs = Infinity }: Input, waits: Waits) =>
  typeof name === "string" && typeof timeoutMs === "number" && timeoutMs > 0 && !waits.isDone(answerTo(name, 1).name)
    ? prospects.wait
    : prospects.either

const systemActions = new Map<string, (input: Input, waits: Waits) => Prospect>([
  [Sleep.tag, ofSleep],
  [WaitFor.tag, ofSignal],
  [HumanTask.tag, ofQuestion],
  [Poll.exhaustedTag, () => prospects.failure]
])

/** The actions that only read and write their run's own record. */
export const systemTags: ReadonlyArray<string> = [...systemActions.keys()]

/** Gives nothing for any other action. What is not known of `input` is a Planned. */
export const prospectOfSystemAction = (name: string, input: unknown, waits: Waits): Prospect | undefined =>
  systemActions.get(name)?.(Predicate.isObject(input) ? input : {}, waits)
