/** Fills an empty database, by SQL, with the rows that a month of runs would leave. The same count gives the same runs. */
import type { PrismaClient } from "../../store/database/Database.ts"

const day = 86_400_000

/** A number below `bound` that depends on the run's, and not on any other salt's. */
const dice = (salt: number, bound: number) =>
  `(((no * 48271 + ${salt * 7919}) % 1000003) * ((no * 16807 + ${salt * 104729}) % 999983) / 7 % ${bound})`
const pick = (salt: number, choices: ReadonlyArray<string>) =>
  `('${JSON.stringify(choices)}' ->> ${dice(salt, choices.length)})`

const flows = ["refund", "refund", "refund", "refund", "invoice", "invoice", "export", "release", "access", "archive"]
const reasons = ["timer", "timer", "timer", "approval", "approval", "approval", "event", "child", "retry", "failure"]
const faults = ["Declined", "Declined", "Timeout", "Timeout", "NotFound", "TypeError"]
const names = ["ada", "grace", "edsger", "barbara", "donald", "leslie", "frances", "niklaus"]
const notes = ["arrived damaged", "charged twice", "wrong size", "never delivered", "changed my mind"]

const statements = (count: number, now: number) => [
  // The third run is the only one of its flow and fault. The flow `archive` never fails, asks or has anything damaged.
  `WITH RECURSIVE numbers (no) AS (SELECT 1 UNION ALL SELECT no + 1 FROM numbers WHERE no < ${count}),
    rolled AS (SELECT no, ${dice(1, 1000)} AS luck, iif(no = 3, 'migration', ${pick(2, flows)}) AS flow,
      ${now} - ${30 * day} + no * ${30 * day - 600_000} / ${count} AS at, 5 + ${dice(3, 400)} * ${dice(4, 400)} AS took FROM numbers),
    fated AS (SELECT *, CASE WHEN no = 3 OR (luck < 30 AND flow <> 'archive') THEN 'failed' WHEN luck < 960 THEN 'completed'
      WHEN luck < 970 THEN 'cancelled' WHEN luck < 992 THEN 'suspended' WHEN luck < 997 THEN 'quarantined'
      ELSE 'pending' END AS status FROM rolled)
  INSERT INTO Run (no, id, flow, status, key, waitReason, fault, unknownOutcomes, createdAt, updatedAt, finishedAt, code)
  SELECT no, printf('%08x-%04x-4%03x-%08x', no * 2654435761 % 4294967296, ${dice(5, 65536)}, ${dice(6, 4096)}, ${dice(7, 2 ** 32)}),
    flow, status, 'order-' || (1000000 + no), iif(status = 'suspended', iif(flow = 'archive', 'timer', ${pick(8, reasons)}), NULL),
    iif(no = 3, 'Corrupt', iif(status = 'failed', ${pick(9, faults)}, NULL)), status = 'quarantined' AND no % 2 = 0, at, at + took,
    iif(status IN ('completed', 'failed', 'cancelled'), at + took, NULL), 'seed' FROM fated`,
  `INSERT INTO Entry (runNo, round, seq, kind, at, data, input)
  SELECT no, 0, 0, 'round', createdAt, json_object('flow', flow), json_object('customer', ${pick(10, names)} || ${dice(11, 5000)} || '@example.com',
    'cents', ${dice(12, 50000)}, 'note', iif(no = 7, 'the zeppelin was late', iif(flow = 'archive', 'filed', ${pick(13, notes)}))) FROM Run`,
  `INSERT INTO Wait (runNo, round, name, state, reason, openedAt, wakeAt, detail)
  SELECT no, 0, 'WaitFor/go', 'open', waitReason, updatedAt, iif(waitReason IN ('timer', 'retry'), ${now + day}, NULL), '{}'
  FROM Run WHERE status = 'suspended'`,
  `INSERT INTO Quarantine (runNo, cause, detail, at)
  SELECT no, iif(unknownOutcomes, 'outcome_unknown', 'plan_changed'), '{"message":"Held."}', updatedAt
  FROM Run WHERE status = 'quarantined'`
]

export const seed = async (client: PrismaClient, count: number, now: number): Promise<void> => {
  for (const statement of statements(count, now)) await client.$executeRawUnsafe(statement)
}
