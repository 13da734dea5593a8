/** Reads the rows that an upgrade goes through. */
import type { PrismaClient } from "../database/Database.ts"
import { findSetting, putSetting } from "../queries/settings.ts"

const pageSize = 200

/** The rows of `Setting` that say how far each pass has come. */
export const progressPrefix = "secrets_masked/"

/**
 * Every row, in the order of its id, with one page in memory. A pass that was cut off goes on after its last whole page,
 * so a start that is killed for taking too long still gets further each time.
 */
export async function* inPages<Row extends { readonly id: number | bigint }>(
  client: PrismaClient,
  pass: string,
  find: (after: number, take: number) => Promise<ReadonlyArray<Row>>
): AsyncGenerator<Row> {
  let after = Number((await findSetting(client, progressPrefix + pass)) ?? 0)
  for (let rows = await find(after, pageSize); rows.length > 0; rows = await find(after, pageSize)) {
    yield* rows
    after = Number(rows.at(-1)!.id)
    await putSetting(client, progressPrefix + pass, String(after))
  }
}

/** A damaged column is left as it is. Nothing shows its content. */
export const parsed = <A>(text: string | null | undefined): A | undefined => {
  try {
    return (JSON.parse(text ?? "null") as A | null) ?? undefined
  } catch {
    return undefined
  }
}
