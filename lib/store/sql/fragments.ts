/** Pieces of SQL. Where the two databases differ, a fragment holds both forms until its statement is made. */
import { Prisma } from "../generated/sqlite/client.ts"

// An interface keeps its own name in declaration files, which would otherwise name a package that we do not list.
export interface Fragment extends Prisma.Sql {}

/** In a `sql` template, a fragment becomes part of the statement, and anything else is sent as a parameter. */
export const { sql, raw, join, empty } = Prisma

/** SQL from our own source. Never a user's text. */
export type Fixed = Fragment | string | number

/** A template with no parameters: a string or a number in it becomes part of the statement too. */
export const fixed = (strings: ReadonlyArray<string>, ...parts: ReadonlyArray<Fixed>): Fragment =>
  sql(strings, ...parts.map((part) => (typeof part === "object" ? part : raw(String(part)))))

class Forms {
  constructor(
    readonly sqlite: Fragment,
    readonly postgres: Fragment
  ) {}
}

export const either = (sqlite: Fixed, postgres: Fixed): Fragment =>
  sql`${new Forms(fixed`${sqlite}`, fixed`${postgres}`)}`

/**
 * SQLite cuts text at a NUL, and PostgreSQL refuses that and lone surrogates. Replacing them makes both store the same.
 */
export const storable = (value: unknown): unknown =>
  typeof value === "string" ? value.replaceAll(/[\0\p{Cs}]/gu, "\ufffd") : value

/** The fragment as one database is to get it. */
export const formFor = (database: keyof Forms, { strings, values }: Fragment): Fragment =>
  sql(
    strings,
    ...values.map((value) => (value instanceof Forms ? formFor(database, value[database]) : storable(value)))
  )

/** Column names, quoted and separated by commas. */
export const columnList = (columns: ReadonlyArray<string>): string => columns.map((column) => `"${column}"`).join(", ")
