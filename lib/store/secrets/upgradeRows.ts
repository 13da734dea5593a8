/** Reads the rows that an upgrade goes through. */

const pageSize = 200

/** Every row, in the order of its id, with one page in memory. */
export async function* inPages<Row extends { readonly id: number | bigint }>(
  find: (after: number, take: number) => Promise<ReadonlyArray<Row>>
): AsyncGenerator<Row> {
  for (let rows = await find(0, pageSize); rows.length > 0; rows = await find(Number(rows.at(-1)!.id), pageSize))
    yield* rows
}

/** A damaged column is left as it is. Nothing shows its content. */
export const parsed = <A>(text: string | null | undefined): A | undefined => {
  try {
    return (JSON.parse(text ?? "null") as A | null) ?? undefined
  } catch {
    return undefined
  }
}
