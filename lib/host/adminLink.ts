/** The way back in for an admin, from the server's shell. */
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { adminLink } from "../auth/links.ts"
import { lastOrigin } from "../store/access/setUp.ts"
import { layerVisitedDatabase } from "../store/database/Database.ts"
import { type Flags, originsOf, readPlace } from "./settings.ts"

/** The link alone goes to standard output. */
export const printAdminLink = (email: string | undefined, flags: Flags): Effect.Effect<void> =>
  Effect.gen(function* () {
    const place = yield* readPlace(flags, process.env)
    const link = yield* Effect.flatMap(lastOrigin, (last) =>
      adminLink(place.publicOrigin ?? last ?? originsOf(place, place.port)[0]!, email)
    ).pipe(Effect.provide(layerVisitedDatabase(place.database)))
    yield* Console.log(link)
    yield* Console.error("Open this link within an hour, while Signalbox is running. It works once.")
  }).pipe(
    Effect.catch(({ message }) =>
      Effect.andThen(
        Console.error(message),
        Effect.sync(() => void (process.exitCode = 1))
      )
    )
  )
