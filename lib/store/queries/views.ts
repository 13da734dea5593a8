/** Each person's saved views. */
import { inTurn, query } from "./query.ts"

export const findViews = (owner: string) =>
  query((client) => client.savedView.findMany({ where: { owner }, orderBy: { id: "asc" } }))

/** Gives nothing if the owner has `most` views by other names. */
export const putView = (view: { owner: string; name: string; query: string }, most: number) =>
  inTurn("views", async (client) => {
    const { owner, name } = view
    if ((await client.savedView.count({ where: { owner, name: { not: name } } })) >= most) return undefined
    return client.savedView.upsert({ where: { owner_name: { owner, name } }, create: view, update: view })
  })

/** Gives whether the owner had that view. */
export const removeView = (owner: string, id: number) =>
  query(async (client) => (await client.savedView.deleteMany({ where: { owner, id } })).count > 0)
