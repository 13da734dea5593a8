/** How a set of runs is named: for a list, a count, an export or a bulk command. */
import * as Schema from "effect/Schema"
import { OptionalText, pageQuery, Time } from "./common.ts"
import { RunStatus } from "./run.ts"

const Flag = Schema.optionalKey(Schema.Boolean)

/** The most runs that a filter can leave out by id. They have to fit in an address. */
export const mostExcepted = 100

/** A run must meet every field that is given. A flag that is false asks nothing. */
export const RunFilter = Schema.Struct({
  /** One status, or any of several. */
  status: Schema.optionalKey(Schema.Union([RunStatus, Schema.Array(RunStatus)])),
  flow: OptionalText,
  /** Words that must each be part of the id, the key or a value in the payload, in any case. */
  q: Schema.optionalKey(Schema.String.check(Schema.isMaxLength(1_024))),
  /** It has an open wait with this reason. */
  waitReason: OptionalText,
  /** It is quarantined for this cause. */
  cause: OptionalText,
  /** It failed with this fault tag. */
  fault: OptionalText,
  /** It has a step whose outcome is unknown. */
  unknown: Flag,
  /** It has a rollback that did not run, and nobody has dealt with that. */
  rollbackOwed: Flag,
  /** It has an open question that has used three quarters of its time or, with no deadline, is a day old. */
  overdue: Flag,
  /** It was created at or after this time. */
  from: Schema.optionalKey(Time),
  /** It was created before this time. */
  to: Schema.optionalKey(Time),
  /** It ended at or after this time. */
  endedFrom: Schema.optionalKey(Time),
  /** Its id is not this one, or none of these. */
  except: Schema.optionalKey(
    Schema.Union([Schema.String, Schema.Array(Schema.String).check(Schema.isMaxLength(mostExcepted))])
  )
})
export type RunFilter = typeof RunFilter.Type

/** The order of a list. `updated` puts first the runs whose status changed last. */
export const RunSort = Schema.Literals(["newest", "oldest", "updated"])
export type RunSort = typeof RunSort.Type

/** Asks for one page of runs, by default the newest. */
export const RunQuery = Schema.Struct({
  ...RunFilter.fields,
  sort: Schema.optionalKey(RunSort),
  /** Answers after a fixed amount of work. The page may then be short or empty, and still have a `nextCursor`. */
  quick: Flag,
  ...pageQuery
})
export type RunQuery = typeof RunQuery.Type
