import { moment } from "../../text/time.ts"
import { windows } from "../../text/windows.ts"
import { faultLabel, runLooks } from "../status.ts"
import type { Asked } from "./useRunFilter.ts"

export const waitLabels = new Map([
  ["approval", "Waiting for an answer"],
  ["event", "Waiting for a signal"],
  ["timer", "Waiting for a timer"],
  ["child", "Waiting for a child run"],
  ["queue", "Waiting for a worker"],
  ["retry", "Retrying"],
  ["failure", "Parked on a failure"],
  ["evidence", "Parked on a damaged record"],
  ["not_registered", "Waiting for its code"],
  ["no_worker", "No worker can go on with it"]
])

export const waitLabel = (reason: string) => waitLabels.get(reason) ?? `Parked for “${reason}”`

const causeLabels = new Map([
  ["operator", "Held by a person"],
  ["ancestor", "Held with a run that led to it"],
  ["outcome_unknown", "Held for an unknown outcome"],
  ["plan_changed", "Held because the code changed"],
  ["may_repeat", "Held because a step may repeat"],
  ["undo_failed", "Held because an undo failed"],
  ["evidence_corrupt", "Held for a damaged record"],
  ["restored", "Held because it comes from a backup"],
  ["crash_loop", "Held because the server failed on it"]
])

type Fields = Required<Asked>

const describers: { [Name in keyof Fields]: (value: Fields[Name]) => string } = {
  q: (text) => `Contains “${text}”`,
  status: (statuses) => statuses.map((status) => runLooks[status].label).join(" or "),
  flow: (name) => `Flow: ${name}`,
  waitReason: waitLabel,
  cause: (cause) => causeLabels.get(cause) ?? `Held for “${cause}”`,
  fault: (tag) => `Fault: ${faultLabel(tag)}`,
  unknown: () => "Has an unknown outcome",
  rollbackOwed: () => "Owes a rollback",
  overdue: () => "Has an overdue question",
  within: (window) => `Started in the last ${windows[window].name}`,
  from: (at) => `Started since ${moment(at)}`,
  to: (at) => `Started before ${moment(at)}`,
  endedFrom: (at) => `Ended since ${moment(at)}`
}

const describe = <Name extends keyof Fields>(name: Name, value: Fields[Name]) => describers[name](value)

/** Each condition of a filter, in words. */
export const conditionsOf = (asked: Asked) =>
  (Object.keys(describers) as Array<keyof Fields>).flatMap((name) => {
    const value = asked[name]
    return value === undefined ? [] : [{ name, label: describe(name, value) }]
  })
