/** What a dispatch does when its action is a question. */
import * as Context from "effect/Context"
import { GivenAddress } from "../../../flow/human/address.ts"
import type { Dispatch } from "../step/identify.ts"
import { type Asking, questionsOf } from "./RoundQuestions.ts"

/** Notes what the running code asks here, even if the step has finished and only replays. */
export const reachQuestion = ({ round, action, key, enclosing, nodeId }: Dispatch): void => {
  if (action.kind !== "question" || !action.input) return
  questionsOf(round).reach(key, enclosing ? undefined : nodeId, action.input.json as unknown as Asking)
}

/** The dispatch with its question's address, which its attempt records and its body asks under. */
export const withAddress = (dispatch: Dispatch, hasBegun: boolean): Dispatch => {
  const { round, action, key, services } = dispatch
  if (action.kind !== "question" || !action.input) return dispatch
  const question = questionsOf(round).addressFor(key, hasBegun)
  return { ...dispatch, question, services: Context.add(services, GivenAddress, question) }
}
