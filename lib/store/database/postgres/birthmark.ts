/** Notices a schema that came from a dump. A standby, `VACUUM FULL` and `pg_upgrade` all keep an object's id. */
import type { ClientBase } from "pg"
import { holding } from "../restored.ts"

// A new object, since each restore into a new cluster would give the old one the same id.
const markAnew = `DROP SEQUENCE birthmark; CREATE SEQUENCE birthmark;
  SELECT setval('birthmark', 'birthmark'::regclass::oid::bigint)`

/** Call it in a transaction, while no other process can. */
export const holdIfRestored = async (connection: ClientBase): Promise<void> => {
  if ((await connection.query("SELECT 1 FROM birthmark WHERE last_value = tableoid::bigint")).rowCount === 1) return
  const { note, values, stop } = holding("a backup of the database", "signalbox", Date.now())
  await connection.query(note, values)
  // Its workers are those of another database.
  await connection.query(`${stop}; DELETE FROM "Worker"; ${markAnew}`)
}
