/** The libsql client prepares every statement anew, which costs more than running most of ours. */
import type Sqlite from "libsql"

const mostStatements = 200
/** A statement holds on to its last arguments. */
const mostRetainedChars = 1_000_000

const prepareForReuse = (connection: Sqlite.Database, sql: string, forget: () => void) => {
  const statement = connection.prepare(sql).safeIntegers(true)
  const columns = statement.columns()
  if (columns.length > 0) statement.raw(true)
  const using =
    <A>(use: (parameters: ReadonlyArray<unknown>) => A) =>
    (parameters: ReadonlyArray<unknown>) => {
      if (parameters.some((value) => typeof value === "string" && value.length > mostRetainedChars)) forget()
      try {
        return use(parameters)
      } catch (error) {
        forget()
        throw error
      }
    }
  const refuseRaw = new Error("The statement returns no rows.")
  // Just what the client calls. It learns whether there are rows from whether `raw` throws.
  return {
    safeIntegers: () => undefined,
    raw: () => {
      if (columns.length === 0) throw refuseRaw
    },
    columns: () => columns,
    all: using((parameters) => statement.all(parameters)),
    run: using((parameters) => statement.run(parameters))
  }
}

/** The same connection, but `prepare` gives the statement that it gave before. */
export const reusingStatements = (connection: Sqlite.Database): Sqlite.Database => {
  const statements = new Map<string, ReturnType<typeof prepareForReuse>>()
  const prepare = (sql: string) => {
    const statement = statements.get(sql) ?? prepareForReuse(connection, sql, () => statements.delete(sql))
    statements.delete(sql)
    statements.set(sql, statement)
    if (statements.size > mostStatements) statements.delete(statements.keys().next().value!)
    return statement
  }
  return Object.create(connection, { prepare: { value: prepare } }) as Sqlite.Database
}
