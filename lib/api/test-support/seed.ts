/** Fills an empty database, by SQL, with the rows that a month of runs would leave. The same count gives the same runs. */
import type { PrismaClient } from "../../store/database/Database.ts"
import { isPostgres } from "../../store/database/dialect.ts"

const day = 86_400_000

/** A number below `bound` that depends on the run's, and not on any other salt's. */
const dice = (salt: number, bound: number) =>
  `(((n * 48271 + ${salt * 7919}) % 1000003) * ((n * 16807 + ${salt * 104729}) % 999983) / 7 % ${bound})`
const pick = (salt: number, choices: ReadonlyArray<string>) =>
  `CASE ${dice(salt, choices.length)} ${choices.map((choice, at) => `WHEN ${at} THEN '${choice}'`).join(" ")} END`
const when = (condition: string, then: string, otherwise = "NULL") =>
  `CASE WHEN ${condition} THEN ${then} ELSE ${otherwise} END`

const flows = ["refund", "refund", "refund", "refund", "invoice", "invoice", "export", "release", "access", "archive"]
const reasons = ["timer", "timer", "timer", "approval", "approval", "approval", "event", "child", "retry", "failure"]
const faults = ["Declined", "Declined", "Timeout", "Timeout", "NotFound", "TypeError"]
const names = ["ada", "grace", "edsger", "barbara", "donald", "leslie", "frances", "niklaus"]
const notes = ["arrived damaged", "charged twice", "wrong size", "never delivered", "changed my mind"]

type Hex = (value: string, digits: number) => string

// The third run is the only one of its flow and fault. The flow `archive` never fails, asks or has anything damaged.
const statements = (count: number, now: number, hex: Hex) => [
  `WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count}),
    rolled AS (SELECT n, ${dice(1, 1000)} AS luck, ${when("n = 3", "'migration'", pick(2, flows))} AS flow,
      ${now} - ${30 * day} + n * ${30 * day - 600_000} / ${count} AS began, 5 + ${dice(3, 400)} * ${dice(4, 400)} AS took FROM numbers),
    fated AS (SELECT *, CASE WHEN n = 3 OR (luck < 30 AND flow <> 'archive') THEN 'failed' WHEN luck < 960 THEN 'completed'
      WHEN luck < 970 THEN 'cancelled' WHEN luck < 992 THEN 'suspended' WHEN luck < 997 THEN 'quarantined'
      ELSE 'pending' END AS status FROM rolled)
  INSERT INTO "Run" (id, flow, status, "key", "waitReason", fault, "unknownOutcomes", "createdAt", "updatedAt", "finishedAt", code)
  SELECT ${hex("n * 2654435761 % 4294967296", 8)} || '-' || ${hex(dice(5, 65536), 4)} || '-4' || ${hex(dice(6, 4096), 3)}
      || '-' || ${hex(dice(7, 2 ** 32), 8)},
    flow, status, 'order-' || (1000000 + n), ${when("status = 'suspended'", when("flow = 'archive'", "'timer'", pick(8, reasons)))},
    ${when("n = 3", "'Corrupt'", when("status = 'failed'", pick(9, faults)))}, ${when("status = 'quarantined' AND n % 2 = 0", "1", "0")},
    began, began + took, ${when("status IN ('completed', 'failed', 'cancelled')", "began + took")}, 'seed' FROM fated`,
  `INSERT INTO "Entry" ("runNo", round, seq, kind, "at", "data", "input")
  SELECT n, 0, 0, 'round', "createdAt", '{"flow":"' || flow || '"}',
    '{"customer":"' || ${pick(10, names)} || ${dice(11, 5000)} || '@example.com","cents":' || ${dice(12, 50000)} || ',"note":"'
      || ${when("n = 7", "'the zeppelin was late'", when("flow = 'archive'", "'filed'", pick(13, notes)))} || '"}'
  FROM (SELECT CAST("no" AS BIGINT) AS n, * FROM "Run") AS numbered`,
  `INSERT INTO "Wait" ("runNo", round, name, state, reason, "openedAt", "wakeAt", detail)
  SELECT "no", 0, 'WaitFor/go', 'open', "waitReason", "updatedAt", ${when(`"waitReason" IN ('timer', 'retry')`, `${now + day}`)}, '{}'
  FROM "Run" WHERE status = 'suspended'`,
  `INSERT INTO "Quarantine" ("runNo", cause, detail, "at")
  SELECT "no", ${when(`"unknownOutcomes" > 0`, "'outcome_unknown'", "'plan_changed'")}, '{"message":"Held."}', "updatedAt"
  FROM "Run" WHERE status = 'quarantined'`
]

export const seed = async (client: PrismaClient, count: number, now: number): Promise<void> => {
  const hex: Hex = isPostgres(client)
    ? (value, digits) => `lpad(to_hex(${value}), ${digits}, '0')`
    : (value, digits) => `printf('%0${digits}x', ${value})`
  // As one, so that no run is indexed before it has its payload.
  await client.$transaction(async (tx) => {
    for (const statement of statements(count, now, hex)) await tx.$executeRawUnsafe(statement)
  })
}

/** Gathers the statistics that PostgreSQL would have within a minute. */
export const analyse = async (client: PrismaClient): Promise<void> => {
  if (!isPostgres(client)) return
  await client.$executeRaw`VACUUM ANALYZE "Run", "Entry", "Wait", "Quarantine", "RunText", "RunSearch", "RunBlock"`
}
