import { expect, test } from "vitest"
import type { RunSummary, RunWait } from "../../lib/api/client.ts"
import { runSentence } from "./status.ts"

const hour = 3_600_000
const base = { id: "r", flow: "refund", createdAt: 0, updatedAt: 0, unknownOutcomes: 0 }
const parked = (wait: Partial<RunWait>, wakeAt?: number): RunSummary => ({
  ...base,
  status: "suspended",
  wakeAt,
  wait: { id: "1", reason: "timer", needsResume: false, ...wait }
})

test.each([
  [parked({ wakeAt: 2 * hour }), "Waiting for a timer, 2 h left"],
  [parked({ reason: "event", signal: "go" }, hour), "Waiting for the signal “go”, next wake-up in 1 h"],
  [parked({ reason: "child", subject: "ship" }), "Waiting for a run of ship to end"],
  [parked({ reason: "retry", subject: "refund/pay", attempt: 1, wakeAt: 0 }), "Pay failed 1 time, next try due now"],
  [parked({ reason: "failure", subject: "refund/pay", needsResume: true }), "Pay failed, and waits to be resumed"],
  [parked({ reason: "budget", needsResume: true }), "Parked for “budget” until it is resumed"],
  [parked({ reason: "not_registered", subject: "ship" }), "Waiting for the code of ship to be loaded"]
])("a parked run says why and until when (%#)", (run, sentence) => expect(runSentence(run, 0)).toBe(sentence))

test.each([
  [{ cause: "plan_changed" }, "Held until the flow’s code fits it again, then goes on by itself"],
  [{ cause: "ancestor", actor: "ada", through: "p" }, "Held by ada until the run p is resumed"]
])("a held run gives its cause in a list and on its own page (%#)", (why, sentence) => {
  const held = { ...why, message: "", at: 0, steps: [] }
  const run = { ...base, status: "quarantined" as const }
  expect(runSentence({ ...run, held }, 0)).toBe(sentence)
  expect(runSentence({ ...run, quarantine: { cause: held.cause, causes: [held] } }, 0)).toBe(sentence)
})
