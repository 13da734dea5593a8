/** Reads the JSON columns that describe a run. Each reader gives undefined for one that is damaged. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { roles } from "../../flow/graph/model.ts"
import type { EntryData } from "../../store/entries.ts"
import { maskDetail } from "../../store/secrets/waits.ts"

const parse = Option.liftThrowable((text: string): unknown => JSON.parse(text))

const reader = <Shape extends Schema.Top>(shape: Shape) => {
  const fits = Schema.is(shape)
  return (text: string | null | undefined): Shape["Type"] | undefined =>
    typeof text === "string" ? Option.getOrUndefined(Option.filter(parse(text), fits)) : undefined
}

const text = Schema.optionalKey(Schema.String)
const texts = Schema.optionalKey(Schema.Array(Schema.String))
const int = Schema.optionalKey(Schema.Int)
const Tier = Schema.Literals(["sealed", "compensable", "irreversible"])
const Masks = Schema.optionalKey(Schema.Array(Schema.Array(Schema.Union([Schema.String, Schema.Int]))))
const StepRefs = Schema.Array(Schema.Struct({ key: Schema.String, action: Schema.String, node: text }))

export const readJson = reader(Schema.Json)
export const readMasks = reader(Schema.Struct({ inputMasks: Masks, exitMasks: Masks, inputPasswords: texts }))
export const readOpening = reader(
  Schema.Struct({
    flow: Schema.String,
    undoing: Schema.optionalKey(
      Schema.Struct({ action: text, ending: Schema.optionalKey(Schema.Struct({ status: Schema.String })) })
    )
  })
)
export const readPlanEntry = reader(
  Schema.Struct({
    digest: Schema.String,
    loops: Schema.optionalKey(Schema.Array(Schema.Tuple([Schema.Int, Schema.Int])))
  })
)
export const readCarried = reader(
  Schema.Struct({
    nodes: Schema.Array(Schema.Struct({ id: Schema.String, node: Schema.Int })),
    retired: Schema.optionalKey(Schema.Array(Schema.String))
  })
)
export const readLoopEntry = reader(
  Schema.Struct({ node: Schema.Int, id: Schema.String, total: Schema.Int, concurrency: int })
)
export const readLoopProgress = reader(
  Schema.Struct({
    finished: Schema.Array(Schema.Tuple([Schema.Int, Schema.Int])),
    succeeded: Schema.Int,
    collected: Schema.Int,
    failing: Schema.optionalKey(Schema.Array(Schema.Int))
  })
)
export const readItemFailure = reader(Schema.Struct({ index: Schema.Int, message: Schema.String }))
export const readRetryOrigin = reader(Schema.Struct({ node: Schema.String, action: text }))
export const readLostCleanups = reader(Schema.Struct({ steps: StepRefs }))
export const readEnd = reader(
  Schema.Struct({
    missedRollbacks: Schema.optionalKey(
      Schema.Array(
        Schema.Struct({ key: Schema.String, action: Schema.String, why: Schema.Literals(["lost", "failed"]) })
      )
    )
  })
)
const Earlier = Schema.Struct({ runId: Schema.String, round: Schema.Int, node: text, hasResult: Schema.Boolean })
const HeldSteps = Schema.Array(Schema.Struct({ ...StepRefs.value.fields, earlier: Schema.optionalKey(Earlier) }))
export const readQuarantine = reader(
  Schema.Struct({ message: Schema.String, through: text, steps: Schema.optionalKey(HeldSteps) })
)

export const readAudit = reader(Schema.Struct({ name: text, action: text, decision: text, task: int, attempt: int }))

export const readLog = reader(
  Schema.Struct({
    key: Schema.String,
    attempt: Schema.Int,
    lines: Schema.Array(Schema.Struct({ at: Schema.Finite, level: Schema.String, message: Schema.String })),
    dropped: int
  })
)

const nodeStates = new Set(["running", "waiting", "built", "clean", "failed", "skipped"])

// Checked by hand, because a large run has tens of thousands and they are read at every refresh.
export const readNodeStates = reader(
  Schema.declare(
    (value): value is EntryData["nodes"] =>
      Array.isArray(value) &&
      value.every((pair) => Array.isArray(pair) && Number.isInteger(pair[0]) && nodeStates.has(pair[1]))
  )
)

export const readAttempt = reader(
  Schema.Struct({
    key: Schema.String,
    attempt: Schema.Int,
    action: Schema.String,
    tier: Tier,
    startedAt: Schema.Finite,
    ok: Schema.optionalKey(Schema.Boolean),
    node: int,
    parent: text,
    retryAt: Schema.optionalKey(Schema.Finite),
    cached: Schema.optionalKey(Schema.Boolean),
    decidedBy: text
  })
)

const PlanNode = Schema.Struct({
  parent: int,
  segment: Schema.String,
  kind: Schema.String,
  role: Schema.optionalKey(Schema.Literals(roles)),
  name: text,
  label: text,
  mode: text,
  action: text,
  tier: Schema.optionalKey(Tier),
  declaredAt: Schema.optionalKey(Schema.Struct({ path: Schema.String, line: Schema.Int }))
})

export const readPlan = reader(
  Schema.Struct({
    nodes: Schema.Array(PlanNode),
    edges: Schema.Array(Schema.Tuple([Schema.Int, Schema.Int, Schema.Literals(["value", "continuation", "failure"])]))
  }).check(
    Schema.makeFilter(
      ({ nodes, edges }) =>
        nodes.every(({ parent }, position) => parent === undefined || (parent > position && parent in nodes)) &&
        edges.every(([from, to]) => from in nodes && to in nodes)
    )
  )
)

const Question = Schema.Struct({
  name: Schema.String,
  kind: Schema.Literals(["ask", "confirm", "select", "json"]),
  prompt: Schema.String,
  promptParts: Schema.optionalKey(Schema.Array(Schema.String)),
  options: Schema.optionalKey(Schema.Array(Schema.String)),
  schema: Schema.optionalKey(Schema.Json),
  context: Schema.optionalKey(Schema.Json),
  assignees: Schema.optionalKey(Schema.Array(Schema.String)),
  excludeStarter: Schema.optionalKey(Schema.Boolean),
  attempt: Schema.Int,
  maxAttempts: Schema.Int,
  rejection: text
})

const Reworded = Schema.Struct({
  at: Schema.Finite,
  hasNewContext: Schema.Boolean,
  readBy: Schema.Array(Schema.String),
  refused: Schema.Array(Schema.String)
})

const readDetail = reader(
  Schema.Struct({
    node: text,
    question: Schema.optionalKey(Question),
    reworded: Schema.optionalKey(Reworded),
    subject: text,
    attempt: int,
    message: text,
    passwords: texts
  })
)

/** With its passwords masked. */
export const readWaitDetail: typeof readDetail = (stored) => {
  const detail = readDetail(stored)
  return detail && maskDetail(detail)
}
