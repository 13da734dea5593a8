/** Gives each step that sleeps a clock of its own, since a clock fires only once. */
import { makeClock } from "../../../flow/clock.ts"
import type { Round } from "../round/Round.ts"
import type { RunningStep } from "../round/RunningStep.ts"
import { detailOf } from "../round/Waits.ts"

const waitOf = (clockName: string) => makeClock(clockName, 0).deferred.name

/** The first step to sleep under a name keeps that name. Any other adds part of its key, which is the same at each replay. */
export const claimClock = (
  { waits, item }: Round,
  name: string,
  step: RunningStep | undefined,
  node: string | undefined
): string => {
  const sleeper = step?.key ?? "handler"
  const ownName = `${name}~${sleeper.slice(0, 16)}`
  // An item of a loop cannot tell whether a finished item has had the name.
  if (item || waits.get(waitOf(ownName))) return ownName

  const wait = waits.get(waitOf(name))
  if (!wait?.detail) {
    waits.open(waitOf(name), node, {})
    waits.amend(waitOf(name), { sleeper })
    return name
  }
  const first = detailOf(wait)
  if (first.sleeper !== undefined) return first.sleeper === sleeper ? name : ownName
  // Version 0.1.0 recorded no sleeper. A step that may have slept on such a clock keeps it, and so its due time.
  return first.node === node || step?.isReentry ? name : ownName
}
