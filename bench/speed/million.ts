/** W2 on a database of 1,000,000 runs, against W2 on one that began empty. */
import { type Bench, signalboxTrial } from "./Bench.ts"
import { connect, type Store, type StoreKind } from "./Stores.ts"
import { type Figures, medians } from "./trial/measure.ts"

const runs = 1_000_000

/** Adds finished runs with random ids, each with a copy of the first run's opening entry. */
const seed = (store: Store) =>
  connect(store, async (connection) => {
    const isSqlite = store.kind === "sqlite"
    const present = await connection.ask(`SELECT max("no") FROM "Run"`)
    if (isSqlite) await connection.run("PRAGMA cache_size = -500000")
    await connection.run(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${runs})
      INSERT INTO "Run" ("id", "flow", "status", "createdAt", "startedAt", "updatedAt", "finishedAt", "code")
      SELECT ${isSqlite ? "lower(hex(randomblob(18)))" : "gen_random_uuid()::text"}, "flow", "status",
        "createdAt" - ${runs} + n, "startedAt" - ${runs} + n, "updatedAt" - ${runs} + n, "finishedAt" - ${runs} + n, "code"
      FROM numbers, "Run" WHERE "no" = 1`)
    await connection.run(`INSERT INTO "Entry" ("runNo", "round", "seq", "kind", "at", "data", "input")
      SELECT "no", 0, 0, "kind", "createdAt", "data", "input" FROM "Run", "Entry"
      WHERE "no" > ${present} AND "runNo" = 1 AND "seq" = 0`)
    // PostgreSQL would otherwise begin this by itself, in the middle of a trial.
    if (!isSqlite) await connection.run(`VACUUM (ANALYZE) "Run", "Entry"`)
  })

export const million = (bench: Bench, kind: StoreKind, trials: number): Promise<Figures> =>
  bench.stores.lend(kind, async (full) => {
    await bench.trial(signalboxTrial, full, [])
    await seed(full)
    const results = []
    for (let trial = 0; trial < trials; trial++) {
      const small = await bench.stores.lend(kind, (empty) => bench.trial(signalboxTrial, empty, ["w2"]))
      const large = await bench.trial(signalboxTrial, full, ["w2"])
      results.push({
        millionSmall: 1_000 / small.w2! / 3,
        millionSmallCpu: small.w2Cpu! / 3,
        millionLarge: 1_000 / large.w2! / 3,
        millionLargeCpu: large.w2Cpu! / 3
      })
    }
    return medians(results)
  })
