/** What a finished step or child did inside is not replayed for a new node of the plan, which would do it again. */
import type { StoredPlan } from "../../store/entries.ts"
import { lastAttempt } from "../../store/history.ts"
import { childActs } from "./childActs.ts"
import type { Finding, Round } from "./Round.ts"

/** The actions that the second plan calls at more nodes than the first. */
export const calledMore = (before: StoredPlan, after: StoredPlan): ReadonlySet<string | undefined> => {
  const gains = new Map<string | undefined, number>()
  for (const { action } of after.nodes) gains.set(action, (gains.get(action) ?? 0) + 1)
  for (const { action } of before.nodes) gains.set(action, (gains.get(action) ?? 0) - 1)
  return new Set([...gains].flatMap(([action, gain]) => (gain > 0 ? [action] : [])))
}

/** The irreversible ones among those. */
export const addedActs = (before: StoredPlan, after: StoredPlan): ReadonlySet<string> => {
  const added = calledMore(before, after)
  return new Set(
    after.nodes.flatMap(({ action, tier }) => (tier === "irreversible" && added.has(action) ? action! : []))
  )
}

const hasBegun = (action: string, where: string): Finding => ({
  cause: "plan_changed",
  message: `"${action}" cannot be undone and has begun inside ${where}, but the plan now has a new call to it.`
})

/** Finds an irreversible action that has begun inside a step or a child, and to which the loaded code adds a call. */
export const movedOut = async (round: Round): Promise<Finding | undefined> => {
  const { history, nodes } = round
  if (!history.plan || !nodes.plan) return undefined
  const added = calledMore(history.plan, nodes.plan)
  const inStep = [...history.steps.values()]
    .map(lastAttempt)
    .filter(({ state, data }) => data.parent !== undefined && data.tier === "irreversible" && state !== "cleared")
    .find(({ data }) => added.has(data.action) && !data.action.startsWith("system/"))
  if (inStep) return hasBegun(inStep.data.action, "a step")
  const acts = await childActs(round, addedActs(history.plan, nodes.plan))
  const [inChild] = [...acts.values()].flatMap((actions) => [...actions])
  return inChild === undefined ? undefined : hasBegun(inChild, "a child flow")
}
