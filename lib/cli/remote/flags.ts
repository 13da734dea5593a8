/** What the commands that use the API have in common. This is all that `--help` loads of them. */
import * as Argument from "effect/cli/Argument"
import * as Flag from "effect/cli/Flag"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { defaults } from "../../host/settings.ts"
import { setting } from "../setting.ts"
import type { Act, Place } from "./perform.ts"

export const optional = <A>(flag: Flag.Flag<A>, metavar: string, description: string) =>
  flag.pipe(
    Flag.withMetavar(metavar),
    Flag.withDescription(description),
    Flag.optional,
    Flag.map(Option.getOrUndefined)
  )

export const text = (name: string, metavar: string, description: string) =>
  optional(Flag.String(name), metavar, description)

export const repeated = <A>(flag: Flag.Flag<A>, metavar: string, description: string) =>
  flag.pipe(Flag.withMetavar(metavar), Flag.withDescription(`${description} (repeatable)`), Flag.atLeast(0))

export const toggle = (name: string, description: string) =>
  Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.withDefault(false))

export const argument = (name: string, description: string) =>
  Argument.String(name).pipe(
    Argument.withDescription(description),
    Argument.filter(
      (value) => value !== "",
      () => "text that is not empty"
    )
  )

export const optionalArgument = (name: string, description: string) =>
  Argument.String(name).pipe(
    Argument.withDescription(description),
    Argument.optional,
    Argument.map(Option.getOrUndefined)
  )

export const file = (what: string) =>
  optional(Flag.File("file"), "PATH", `Read ${what} from a file, or from standard input if PATH is -`)

export const reason = text("reason", "TEXT", "Why, for the audit log")

const mostListed = 100_000

export const paging = {
  limit: Flag.Int("limit").pipe(
    Flag.withMetavar("COUNT"),
    Flag.withDescription("The most to list, up to 100000 (default 50)"),
    Flag.filter(
      (count) => count >= 1 && count <= mostListed,
      () => `a whole number from 1 to ${mostListed}`
    ),
    Flag.withDefault(50)
  ),
  cursor: text("cursor", "CURSOR", "Go on from where an earlier list stopped")
}

/** There is no flag for the token, since every user of a machine can read a command line. */
export const common = {
  json: toggle("json", "Print JSON, and nothing else, on standard output"),
  url: text("url", "URL", "The server, which needs SIGNALBOX_TOKEN (default: the one running here) [SIGNALBOX_URL]"),
  database: setting("database", "URL", `Use the server that runs on this SQLite file (default ${defaults.database})`)
}

/** A command's handler, which loads the command's code and the client only once it is chosen. */
export const handler =
  <Input>(load: () => Promise<Act<Input>>) =>
  (input: Input & Place) =>
    Effect.promise(async () => {
      const [{ perform }, act] = await Promise.all([import("./perform.ts"), load()])
      await perform(act, input)
    })

export const examples = (...pairs: ReadonlyArray<readonly [description: string, command: string]>) =>
  pairs.map(([description, command]) => ({ description, command: `signalbox ${command}` }))
