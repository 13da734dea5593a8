/** Tries a flows file against the open runs of a database, before that file is deployed. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { FlowFindings } from "../engine/analysis/check/flows.ts"
import type { RunTrouble, Trouble } from "../engine/analysis/check/runs.ts"
import { CodeChecks } from "../engine/analysis/CodeChecks.ts"
import { layerOverDatabase } from "../engine/layer.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { layerMemoryDatabase } from "../store/database/Database.ts"
import { type Inspected, inspectDatabase } from "../store/database/inspect.ts"
import { openRunNos } from "../store/queries/openRuns.ts"
import { yieldToEventLoop } from "../store/queries/query.ts"
import { Reader } from "../store/Reader.ts"
import { describeError } from "./describeError.ts"
import { buildFlows, loadFlowsFile } from "./flowsFile.ts"
import { StartError } from "./StartError.ts"

export interface Report extends FlowFindings {
  readonly ok: boolean
  readonly file: string
  /** `found` is false if Signalbox has never run there. */
  readonly database: {
    readonly name: string
    readonly found: boolean
    readonly pendingMigrations: ReadonlyArray<string>
  }
  readonly openRuns: number
  readonly groups: ReadonlyArray<Trouble & { readonly runs: ReadonlyArray<Pick<RunTrouble, "id" | "status">> }>
}

export interface Target {
  readonly url: string
  /** Someone gave the URL, so a database that is not there is a mistake and not a first deploy. */
  readonly isNamed: boolean
}

export type OnProgress = (done: number, total: number) => void

const causesInOrder: ReadonlyArray<Trouble["cause"]> = ["plan_changed", "not_registered", "evidence_corrupt"]

const grouped = (troubles: ReadonlyArray<RunTrouble>): Report["groups"] => {
  const groups = new Map<string, Trouble & { runs: Array<Pick<RunTrouble, "id" | "status">> }>()
  for (const { id, status, cause, flow, message } of troubles) {
    const key = JSON.stringify([cause, flow, message])
    if (!groups.has(key)) groups.set(key, { cause, flow, message, runs: [] })
    groups.get(key)!.runs.push({ id, status })
  }
  return causesInOrder.flatMap((cause) => [...groups.values()].filter((group) => group.cause === cause))
}

const checkRuns = Effect.fnUntraced(function* (
  { checkRun }: CodeChecks["Service"],
  reader: Reader,
  onProgress: OnProgress
) {
  const nos = yield* Effect.promise(() => openRunNos(reader.client))
  const troubles: Array<RunTrouble> = []
  onProgress(0, nos.length)
  for (const [at, no] of nos.entries()) {
    const trouble = yield* checkRun(reader, no)
    if (trouble) troubles.push(trouble)
    onProgress(at + 1, nos.length)
    yield* Effect.promise(yieldToEventLoop)
  }
  return { openRuns: nos.length, groups: grouped(troubles) }
})

const unreadable = ({ name, pendingMigrations }: Inspected, defect: unknown) => {
  const advice =
    pendingMigrations.length === 0
      ? ""
      : `\nIt lacks this version's migrations (${pendingMigrations.join(", ")}). Start this version on a copy of it, and check against the copy.`
  return new StartError({ message: `The check of ${name} could not be finished: ${describeError(defect)}${advice}` })
}

/** The flows are built on an engine of their own, in memory, which is never begun. Only reads reach the database. */
export const checkDeploy = Effect.fnUntraced(function* (
  flowsFile: string,
  { url, isNamed }: Target,
  onProgress: OnProgress
) {
  const file = yield* loadFlowsFile(flowsFile)
  const database = yield* inspectDatabase(url)
  if (isNamed && !database.client) {
    const advice =
      "To check the file alone, as before a first deploy, give neither --database nor SIGNALBOX_DATABASE_URL."
    return yield* new StartError({ message: `There is no Signalbox database at ${database.name}.\n${advice}` })
  }
  const [scope, memoMap] = [yield* Effect.scope, yield* Layer.makeMemoMap]
  const scratch = Layer.provide(layerOverDatabase({ isHosted: true }), layerMemoryDatabase)
  const engine = yield* Layer.buildWithMemoMap(scratch, memoMap, scope)
  const services = yield* Effect.provideContext(buildFlows(file, memoMap, scope), engine)
  yield* Context.get(engine, Lifecycle).provide(services)

  const reader = database.client && new Reader(database.client)
  const codeChecks = Context.get(engine, CodeChecks)
  const checks = Effect.all([
    codeChecks.checkFlows(reader),
    reader ? checkRuns(codeChecks, reader, onProgress) : Effect.succeed({ openRuns: 0, groups: [] })
  ])
  const [flows, runs] = yield* Effect.catchDefect(checks, (defect) => Effect.fail(unreadable(database, defect)))
  const { name, pendingMigrations } = database
  const ok = runs.groups.length === 0 && flows.unimplemented.length === 0 && flows.refused.length === 0
  const report: Report = {
    ok,
    file: file.path,
    database: { name, found: !!reader, pendingMigrations },
    ...flows,
    ...runs
  }
  return report
})
