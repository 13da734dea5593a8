/** Empty schemas on the tests' PostgreSQL. Emptying one is far quicker than migrating another, so they are used again. */
import pg from "pg"
import { inject, onTestFinished } from "vitest"

const server = inject("postgres")

/** Whether this run of the suite is the one on PostgreSQL. */
export const onPostgres = server !== undefined

/** Runs SQL as the tests' role, with none of Signalbox's settings. */
export const onServer = async (text: string) => {
  const connection = new pg.Client(server)
  await connection.connect()
  try {
    return await connection.query(text)
  } finally {
    await connection.end()
  }
}

/** Deletes every row of a schema but its migrations and pg-boss's settings. */
export const emptying = (schema: string) => `DO $$ DECLARE r record; BEGIN
    FOR r IN SELECT relname, relkind FROM pg_class WHERE relnamespace = to_regnamespace('${schema}')
      AND relkind IN ('r', 'S', 'p') AND (relname ~ '^_?[A-Z]' OR relname = 'job') LOOP
      EXECUTE format(CASE WHEN r.relkind = 'S' THEN 'ALTER SEQUENCE %I.%I RESTART' ELSE 'DELETE FROM %I.%I' END, '${schema}', r.relname);
    END LOOP;
  END $$`

export const newSchemaName = () => `test_${crypto.randomUUID().replaceAll("-", "")}`

export const urlOfSchema = (schema: string) => `${server}?schema=${schema}`

const unused: Array<string> = []

/** The URL of a schema with no rows, which is this test's until it ends. */
export const scratchSchema = () => {
  const schema = unused.pop() ?? newSchemaName()
  // Hooks run last first, so whatever the test opens on it is closed by then.
  onTestFinished(async () => {
    await onServer(emptying(schema))
    unused.push(schema)
  })
  return urlOfSchema(schema)
}
