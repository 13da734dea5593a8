import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { defaults } from "../host/settings.ts"
import { setting } from "./setting.ts"

/** `signalbox admin-link` */
export const adminLink = Command.make(
  "admin-link",
  {
    email: Argument.String("EMAIL").pipe(
      Argument.withDescription("Which admin, if there are several"),
      Argument.optional,
      Argument.map(Option.getOrUndefined)
    ),
    database: setting("database", "URL", `The server's database (default ${defaults.database})`),
    "public-url": setting("public-url", "URL", "Where the link leads (default: where the server last ran)")
  },
  ({ email, ...flags }) =>
    Effect.flatMap(
      Effect.promise(() => import("../host/adminLink.ts")),
      ({ printAdminLink }) => printAdminLink(email, flags)
    )
).pipe(Command.withDescription("Print a one-time link with which an admin sets a new password"))
