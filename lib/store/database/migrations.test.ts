import Sqlite from "libsql"
import { expect, test } from "vitest"
import { apply, pending } from "./migrations.ts"

const first = {
  name: "0001_first",
  sql: `CREATE TABLE Parent (id TEXT PRIMARY KEY);
    CREATE TABLE Child (parent TEXT REFERENCES Parent (id) ON DELETE CASCADE);
    INSERT INTO Parent VALUES ('p'); INSERT INTO Child VALUES ('p');`
}

const afterFirst = () => {
  const connection = new Sqlite(":memory:")
  apply(connection, [first])
  return connection
}

test("only the migrations that a database lacks are pending", () => {
  const connection = afterFirst()
  const second = { name: "0002_second", sql: "CREATE TABLE Other (id)" }
  expect(pending(connection, [first, second], "test.db")).toEqual([second])
  apply(connection, [second])
  expect(pending(connection, [first, second], "test.db")).toEqual([])
})

test.each(["NOT SQL", "DELETE FROM Parent"])("when a migration fails (%s), none of its batch is applied", (sql) => {
  const connection = afterFirst()
  const batch = [
    { name: "0002_good", sql: "CREATE TABLE Other (id)" },
    { name: "0003_bad", sql }
  ]
  expect(() => apply(connection, batch)).toThrow(/syntax error|foreign key/)
  expect(pending(connection, [first, ...batch], "test.db")).toEqual(batch)
  expect(connection.prepare("SELECT name FROM sqlite_schema WHERE name = 'Other'").all()).toEqual([])
})

test("rebuilding a table keeps the rows that refer to it", () => {
  const connection = afterFirst()
  const sql = `PRAGMA foreign_keys=OFF;
    CREATE TABLE new_Parent (id TEXT PRIMARY KEY, note TEXT); INSERT INTO new_Parent (id) SELECT id FROM Parent;
    DROP TABLE Parent; ALTER TABLE new_Parent RENAME TO Parent;
    PRAGMA foreign_keys=ON;`
  apply(connection, [{ name: "0002_rebuild", sql }])
  expect(connection.prepare("SELECT parent FROM Child").all()).toEqual([{ parent: "p" }])
})
