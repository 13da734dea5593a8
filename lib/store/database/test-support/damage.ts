/** Ways to make a table fail. Each gives the way to mend it, which the end of the test does too. */
import { onTestFinished } from "vitest"
import type { PrismaClient } from "../Database.ts"
import { isPostgres } from "../dialect.ts"

const damage = async (client: PrismaClient, harm: string, remedy: string) => {
  await client.$executeRawUnsafe(harm)
  let mended: Promise<unknown> | undefined
  const mend = async () => {
    await (mended ??= client.$executeRawUnsafe(remedy))
  }
  onTestFinished(mend)
  return mend
}

export const refuseInserts = (client: PrismaClient, table: string) =>
  isPostgres(client)
    ? damage(
        client,
        `ALTER TABLE "${table}" ADD CONSTRAINT refuse CHECK (FALSE) NOT VALID`,
        `ALTER TABLE "${table}" DROP CONSTRAINT refuse`
      )
    : damage(
        client,
        `CREATE TRIGGER refuse BEFORE INSERT ON "${table}" BEGIN SELECT RAISE(ABORT, 'full'); END`,
        "DROP TRIGGER refuse"
      )

export const hideTable = (client: PrismaClient, table: string) =>
  damage(client, `ALTER TABLE "${table}" RENAME TO "Hidden"`, `ALTER TABLE "Hidden" RENAME TO "${table}"`)
