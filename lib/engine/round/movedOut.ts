/** What a finished step did inside is not replayed for a new node of the plan, which would do it again. */
import type { StoredPlan } from "../../store/entries.ts"
import { lastAttempt } from "../../store/history.ts"
import type { Finding, Round } from "./Round.ts"

/** The actions that the second plan calls at more nodes than the first. */
export const calledMore = (before: StoredPlan, after: StoredPlan): ReadonlySet<string | undefined> => {
  const gains = new Map<string | undefined, number>()
  for (const { action } of after.nodes) gains.set(action, (gains.get(action) ?? 0) + 1)
  for (const { action } of before.nodes) gains.set(action, (gains.get(action) ?? 0) - 1)
  return new Set([...gains].flatMap(([action, gain]) => (gain > 0 ? [action] : [])))
}

/** Finds an irreversible action that has begun inside a step, and to which the loaded code's plan adds a call. */
export const movedOut = ({ history, nodes }: Round): Finding | undefined => {
  const inside = [...history.steps.values()]
    .map(lastAttempt)
    .filter(({ state, data }) => data.parent !== undefined && data.tier === "irreversible" && state !== "cleared")
    .map(({ data }) => data.action)
    .filter((action) => !action.startsWith("system/"))
  if (inside.length === 0 || !history.plan || !nodes.plan) return undefined
  const added = calledMore(history.plan, nodes.plan)
  const action = inside.find((name) => added.has(name))
  if (action === undefined) return undefined
  const message = `"${action}" cannot be undone and has begun inside a step, but the plan now has a new call to it.`
  return { cause: "plan_changed", message }
}
