/** Tells whether a change to some runs has changed the tasks that are open to a principal. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { query } from "../../store/queries/query.ts"
import { findRoutings } from "../../store/queries/tasks.ts"
import { openTo } from "./inbox.ts"

/** Gives a test of the runs that have changed. Without their numbers, it looks at every run. */
export const followTasks = Effect.fnUntraced(function* (principal: Principal) {
  // A question that is past its deadline counts, so that its closing is seen as a change.
  const read = (runNos: ReadonlyArray<number> | undefined) =>
    query(async (tx) => (await findRoutings(tx, { openAt: 0, runNos })).filter(openTo(principal)))
  let known = yield* read(undefined)

  return Effect.fnUntraced(function* (runNos: ReadonlyArray<number> | undefined) {
    const isAmong = ({ runNo }: { runNo: number }) => runNos?.includes(runNo) ?? true
    const before = new Map(known.filter(isAmong).map(({ id, routing }) => [id, routing]))
    const after = yield* read(runNos)
    known = [...known.filter((task) => !isAmong(task)), ...after]
    return before.size !== after.length || after.some(({ id, routing }) => before.get(id) !== routing)
  })
})
