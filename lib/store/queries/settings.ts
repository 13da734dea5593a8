/** Rows of Setting. Each write is one statement, so that two processes can make the same row at once. */
import type { Transaction } from "../database/Database.ts"
import { execute, sql } from "../sql/index.ts"

const insert = (name: string, value: string) =>
  sql`INSERT INTO "Setting" (name, value) VALUES (${name}, ${value}) ON CONFLICT (name)`

export const findSetting = async (client: Transaction, name: string) =>
  (await client.setting.findUnique({ where: { name } }))?.value

export const putSetting = (client: Transaction, name: string, value: string) =>
  execute(client, sql`${insert(name, value)} DO UPDATE SET value = excluded.value`)

/** The value of a setting, which becomes `initial` if it has none. */
export const settleSetting = async (client: Transaction, name: string, initial: string) => {
  await execute(client, sql`${insert(name, initial)} DO NOTHING`)
  return (await findSetting(client, name))!
}
