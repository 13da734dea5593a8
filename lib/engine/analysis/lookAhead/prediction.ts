/** How a node would end, once the walk has come to it. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import { always, compareMoments, type Moment } from "../../../flow/interpreter/verdict.ts"
import { both, certain, ifTrouble, impossible, type Likelihood, likelihood, may, never, will } from "./likelihood.ts"

export interface Prediction {
  readonly succeeds: Likelihood
  readonly fails: Likelihood
  /** Its result, if that is the same however it comes to succeed. */
  readonly result?: { readonly value: unknown } | undefined
  /** Its failure, if that is the same however it comes to fail. */
  readonly cause?: Cause.Cause<unknown> | undefined
  /** Whether `all` or only `some` of its foreseen failures are defects, which no catch takes. */
  readonly defects?: "all" | "some" | undefined
  /** When it ends. Without one, that is `someday`. */
  readonly moment?: Moment | undefined
}

/** Later than all that is on record. */
export const someday: Moment = [Infinity, 0]

export const latest = (all: ReadonlyArray<Pick<Prediction, "moment">>): Moment =>
  all.reduce((last: Moment, { moment = someday }) => (compareMoments(moment, last) > 0 ? moment : last), always)

/** Whether the record and the plan's constants settle it, with nothing left to run. */
export const hasHappened = ({ moment = someday }: Prediction): boolean => moment[0] < Infinity

export const predictions = {
  /** With a result that is not known. */
  success: { succeeds: certain, fails: impossible },
  failure: { succeeds: impossible, fails: certain },
  defect: { succeeds: impossible, fails: certain, defects: "all" },
  neverEnds: { succeeds: impossible, fails: impossible },
  step: { succeeds: certain, fails: likelihood(ifTrouble) },
  wait: { succeeds: likelihood(never, will), fails: likelihood(never, ifTrouble) },
  /** It may end at once, or wait first. */
  mayWait: { succeeds: likelihood(may, will), fails: likelihood(ifTrouble) },
  unknown: { succeeds: likelihood(may), fails: likelihood(may) }
} satisfies Record<string, Prediction>

/** The prediction for a node that is known to end with this exit. */
export const endingWith = (exit: Exit.Exit<unknown, unknown>, moment?: Moment): Prediction =>
  Exit.isSuccess(exit)
    ? { ...predictions.success, result: { value: exit.value }, moment }
    : { ...(Cause.hasDies(exit.cause) ? predictions.defect : predictions.failure), cause: exit.cause, moment }

/** The prediction for something that begins only with this likelihood. */
export const onlyIf = (begins: Likelihood, prediction: Prediction): Prediction => ({
  ...prediction,
  succeeds: both(begins, prediction.succeeds),
  fails: both(begins, prediction.fails)
})
