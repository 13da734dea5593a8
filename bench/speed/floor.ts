/** Bare one-row commits a second, through the driver alone and with fsync on. No chain of durable steps is faster. */
import { connect, type Store } from "./Stores.ts"
import { type Figures, pool, timed } from "./trial/measure.ts"

const commits = 1_000

export const floor = (store: Store): Promise<Figures> =>
  connect(store, async (connection) => {
    if (store.kind === "sqlite") await connection.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    await connection.run("CREATE TABLE floor (value integer)")
    const commit = () => pool(commits, 1, () => connection.run("INSERT INTO floor VALUES (1)"))
    // SQLite's log is slower while its file still grows.
    await commit()
    return { floor: (1_000 * commits) / (await timed(commit)).ms }
  })
