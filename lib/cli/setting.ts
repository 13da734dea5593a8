import * as Flag from "effect/cli/Flag"
import * as Option from "effect/Option"
import { variables } from "../host/settings.ts"

/** The host checks the value, as it does the variable's. */
export const setting = (name: keyof typeof variables, metavar: string, description: string) =>
  Flag.String(name).pipe(
    Flag.withMetavar(metavar),
    Flag.withDescription(`${description} [${variables[name]}]`),
    Flag.optional,
    Flag.map(Option.getOrUndefined)
  )
