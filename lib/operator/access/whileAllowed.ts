/** Keeps a download from outlasting its reader's right to it. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { Auth } from "../../auth/Auth.ts"
import type { Principal } from "../../auth/Principal.ts"
import { Database } from "../../store/database/Database.ts"
import { query } from "../../store/queries/query.ts"
import { Forbidden, type Permission, reauthorise } from "./permissions.ts"

/** Another process may change someone's access, and die before it says so. */
const trustMillis = 1_000

/** Once the permission is lost the rows fail, since a file that only ended would pass for a whole one. */
export const whileAllowed = Effect.fnUntraced(function* <Row>(
  principal: Principal,
  permission: Permission,
  rows: Stream.Stream<Row, never, Database>
) {
  const { changeCount } = yield* Auth
  let checked = { changes: -1, at: 0 }
  const check = Effect.gen(function* () {
    if (checked.changes === changeCount() && performance.now() - checked.at < trustMillis) return
    checked = { changes: changeCount(), at: performance.now() }
    const current = yield* query((tx) => reauthorise(tx, principal, permission))
    if (current instanceof Forbidden) return yield* current
  })
  return rows.pipe(
    Stream.mapArrayEffect((chunk) => Effect.as(check, chunk)),
    Stream.provideService(Database, yield* Database)
  )
})
