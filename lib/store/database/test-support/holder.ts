/** A process that opens the database at the URL it is given, writes a row, says so, and waits to be killed. */
import * as Effect from "effect/Effect"
import { Database, layerDatabase } from "../Database.ts"

const hold = Effect.gen(function* () {
  const { client } = yield* Database
  yield* Effect.promise(() => client.setting.create({ data: { name: "holder", value: "was here" } }))
  process.stdout.write("holding")
  process.stdin.resume()
  return yield* Effect.never
})

await Effect.runPromise(Effect.provide(hold, layerDatabase(process.argv[2]!)))
