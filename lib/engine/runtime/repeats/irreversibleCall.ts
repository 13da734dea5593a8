/** Describes a dispatch by what it does and where, so that it can be compared with calls in other rounds and runs. */
import { idempotencyText } from "../../../flow/Action/keys.ts"
import type { EarlierStep } from "../../../store/entries.ts"
import { foldHistory, type History, type Step } from "../../../store/history.ts"
import type { IrreversibleCall } from "../../../store/irreversibleCalls.ts"
import type { Reader } from "../../../store/Reader.ts"
import { familyOf, firstOf, isSuccess, type Round } from "../round/Round.ts"
import type { Dispatch } from "../step/identify.ts"

/** It has the open items of loops too, and `item`. Returns nothing if retention has deleted the round's run. */
export const readHistory = async (reader: Reader, { runNo, round, item }: Omit<Place, "runId">) => {
  const { rows, plans, waits } = await (item ? reader.roundWithItem(runNo, round, item) : reader.round(runNo, round))
  return rows.length === 0 ? undefined : { waits, ...foldHistory(rows, plans) }
}

/** The step `parentKey` and the steps that it is nested in, outermost first. */
export const stepsAround = (steps: History["steps"], parentKey: string | undefined): ReadonlyArray<Step> => {
  const around: Array<Step> = []
  for (let step = steps.get(parentKey ?? ""); step && around.length < steps.size;) {
    around.unshift(step)
    step = steps.get(firstOf(step).parent ?? "")
  }
  return around
}

export const namesAround = (steps: History["steps"], parentKey: string | undefined): ReadonlyArray<string> =>
  stepsAround(steps, parentKey).map((step) => firstOf(step).action)

const inputOf = ({ action, inputDigest }: Dispatch): IrreversibleCall["input"] => {
  if (inputDigest !== undefined) return { kind: "payload", text: inputDigest }
  const key = idempotencyText(action.idempotencyKey)
  return { kind: key === null ? "none" : "key", text: JSON.stringify(key) }
}

export const callOf = (dispatch: Dispatch): IrreversibleCall => {
  const { round, action, enclosing } = dispatch
  const { opening, steps } = round.history
  const site = [opening.flow, ...namesAround(steps, enclosing?.key)]
  return { family: familyOf(round), action: action.name, input: inputOf(dispatch), site }
}

export type Place = Pick<EarlierStep, "runNo" | "runId" | "round" | "item">

export const placeOf = ({ address: { lease, runId, ordinal }, place }: Round): Place => ({
  runNo: lease.runNo,
  runId,
  round: ordinal,
  item: place
})

/** Whether a call was made by another item of the loop that this round is an item of. */
export const isInSameLoop = (round: Round, other: Place): boolean => {
  const own = placeOf(round)
  if (!own.item || own.runNo !== other.runNo || own.round !== other.round) return false
  return own.item.loopNo === other.item?.loopNo && own.item.itemNo !== other.item.itemNo
}

export const describeStep = (
  { runNo, runId, round, item }: Place,
  { key, nodeId: node, attempts }: Step
): EarlierStep => ({
  runNo,
  runId,
  round,
  item,
  key,
  node,
  hasResult: attempts.some(isSuccess)
})
