/** Envelopes: how much a flow, and every step beneath it, is allowed to touch. */
import * as Context from "effect/Context"
import * as Schema from "effect/Schema"

/** What repeating an action means, from the most harmless to the least. */
export const Tier = Schema.Literals(["sealed", "compensable", "irreversible"])
export type Tier = typeof Tier.Type

/** An envelope. Under `hermetic` its paths are a limit; under `expected`, a forecast. No `tier` sets no limit on tiers. */
export const Declaration = Schema.Struct({
  reads: Schema.Array(Schema.String),
  writes: Schema.Array(Schema.String),
  mode: Schema.Literals(["hermetic", "expected"]),
  onConflict: Schema.Literals(["serialize", "lane", "fail"]),
  tier: Schema.optional(Tier)
})
export type Declaration = typeof Declaration.Type

/** What `make` takes. */
export interface MakeOptions extends Omit<Declaration, "reads" | "writes"> {
  readonly reads: Iterable<string>
  readonly writes: Iterable<string>
}

const normalize = (paths: Iterable<string>): ReadonlyArray<string> => {
  if (typeof paths === "string") throw new TypeError(`An envelope takes a list of paths: write ["${paths}"]`)
  return Object.freeze([...new Set(paths)].toSorted())
}

/** A frozen envelope with its paths sorted and without repeats. Throws on an unknown mode, tier or conflict rule. */
export const make = ({ reads, writes, mode, onConflict, tier }: MakeOptions): Declaration => {
  const declaration = { reads: normalize(reads), writes: normalize(writes), mode, onConflict, ...(tier && { tier }) }
  Schema.decodeSync(Declaration)(declaration)
  return Object.freeze(declaration)
}

/** The annotation that holds a declaration's envelope. */
export const Envelope: Context.Key<Declaration, Declaration> = Context.Service<Declaration>(
  "@smthrs/plan/Effects/Envelope"
)

/** Whether a grant (an equal path, `*`, `**`, `prefix*` or `dir/**`) covers a path. None covers a `.` or `..` segment. */
export const covers = (grant: string, path: string): boolean => {
  if (/(^|[/\\])\.\.?([/\\]|$)/.test(path)) return false
  if (grant === path || grant === "**") return true
  if (grant.endsWith("/**")) return path.startsWith(grant.slice(0, -2))
  return grant.endsWith("*") && path.startsWith(grant.slice(0, -1))
}

/** What a step asks of an envelope. */
export type Claim = Partial<Pick<Declaration, "reads" | "writes" | "mode" | "tier">>

/** One way in which a claim goes beyond an envelope. */
export interface Violation {
  readonly code: "effect_outside_envelope" | "effect_mode_widening" | "effect_tier_widening"
  readonly paths: ReadonlyArray<string>
  readonly reason: string
}

const outside = (grants: ReadonlyArray<string>, paths: ReadonlyArray<string> = []) =>
  paths.filter((path) => !grants.some((grant) => covers(grant, path)))

/** Every way in which a claim goes beyond an envelope. Empty when it fits. */
export const violations = (envelope: Declaration, claim: Claim): ReadonlyArray<Violation> => {
  const found: Array<Violation> = []
  const paths = [...new Set([...outside(envelope.reads, claim.reads), ...outside(envelope.writes, claim.writes)])]
  if (paths.length > 0) {
    const reason = `touches ${paths.join(", ")}, outside the envelope around it`
    found.push({ code: "effect_outside_envelope", paths, reason })
  }
  if (envelope.mode === "hermetic" && claim.mode === "expected") {
    found.push({ code: "effect_mode_widening", paths: [], reason: 'is "expected" inside a "hermetic" envelope' })
  }
  if (envelope.tier && claim.tier && Tier.literals.indexOf(claim.tier) > Tier.literals.indexOf(envelope.tier)) {
    const reason = `is "${claim.tier}" inside an envelope that allows at most "${envelope.tier}"`
    found.push({ code: "effect_tier_widening", paths: [], reason })
  }
  return found
}
