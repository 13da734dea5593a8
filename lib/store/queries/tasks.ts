/** Reads the waits that are questions. */
import { waitReasons } from "../entries.ts"
import { atomically } from "./query.ts"
import { runsByNo } from "./runs.ts"

/** Up to `limit` open questions newer than `after`, oldest first, with their runs and the count of all. */
export const findOpenQuestions = (runNo: number | undefined, limit: number, after: number | undefined) =>
  atomically(async (client) => {
    const open = { state: "open", reason: waitReasons.approval, runNo, detail: { contains: '"question":' } }
    const rows = await client.wait.findMany({
      where: { ...open, id: { gt: after } },
      orderBy: { id: "asc" },
      take: limit + 1
    })
    const waits = rows.slice(0, limit)
    const runNos = waits.map((wait) => wait.runNo)
    return {
      waits,
      runs: await runsByNo(client, runNos),
      next: rows.length > limit ? waits.at(-1)!.id : undefined,
      total: await client.wait.count({ where: open })
    }
  })

export const findWait = (id: number) =>
  atomically(async (client) => {
    const wait = await client.wait.findUnique({ where: { id } })
    const run = wait && (await client.run.findUnique({ where: { no: wait.runNo } }))
    return wait && run ? { wait, run } : undefined
  })
