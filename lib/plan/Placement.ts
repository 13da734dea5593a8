/** Where a flow or an action asks to run. A host decides what each choice means. */
import * as Context from "effect/Context"
import * as Schema from "effect/Schema"

const details = {
  image: Schema.optional(Schema.String),
  profile: Schema.optional(Schema.String),
  target: Schema.optional(Schema.String)
}

/** Which sandbox or remote machine is meant. */
export type Options = Schema.Struct.Type<typeof details>

/** A place to run. */
export const Placement = Schema.Union([
  Schema.TaggedStruct("Local", {}),
  Schema.TaggedStruct("Client", {}),
  Schema.TaggedStruct("Sandbox", details),
  Schema.TaggedStruct("Remote", details)
])
export type Placement = typeof Placement.Type

/** The annotation that holds a declaration's placement. */
export const Annotation: Context.Key<Placement, Placement> = Context.Service<Placement>("@smthrs/plan/Placement")

/** In the host's own process. */
export const local = (): Placement => ({ _tag: "Local" })

/** On the machine of whoever started the run. */
export const client = (): Placement => ({ _tag: "Client" })

/** In an isolated environment. */
export const sandbox = (options?: Options): Placement => ({ ...options, _tag: "Sandbox" })

/** On another machine. */
export const remote = (options?: Options): Placement => ({ ...options, _tag: "Remote" })

/** Whether two placements name the same place. */
export const equals = (self: Placement, that: Placement): boolean =>
  self._tag === that._tag &&
  (["image", "profile", "target"] as const).every((key) => (self as Options)[key] === (that as Options)[key])
