/** The order of a page: what most users call, and then the rest by kind. */
import type { Export, Kind } from "./describe.ts"

/** What each page begins with. A function is followed by its options and by what it gives. */
const mostUsed: Readonly<Record<string, ReadonlyArray<string>>> = {
  Action: ["make", "DeclaredOptions", "Declared", "CurrentInvocationKey", "CurrentAttempt", "withCache"],
  DurableDeferred: ["make", "await", "token", "succeed"],
  DurableQueue: ["make", "process", "worker"],
  Engine: ["layer", "layerMemory", "Tuning"],
  Fault: ["register"],
  Flow: ["make", "Options", "Flow", "done", "park", "withRollback"],
  Graph: ["build", "nodes", "diagnostics"],
  HumanTask: ["action", "decode", "schemaOf", "HumanTaskFailed"],
  Interpreter: ["layer"],
  Node: ["succeed", "fail", "andThen", "bindPlanned", "map", "branch", "BranchOptions", "all", "catch"],
  Poll: ["make", "Options"],
  RetryPolicy: ["make", "transient"],
  "signalbox/client": ["makeClient", "ClientOptions", "Client", "FlowClient", "RunHandle"],
  "signalbox/next": ["embed", "EmbedOptions", "Embedded", "withSignalbox"],
  "signalbox/testing": ["createTestEngine", "TestEngineOptions", "TestEngine", "TestRun"]
}

/** The usual way to call these is their last overload, so it is shown first. */
const lastOverloadFirst = new Set(["Flow.make"])

const titles: ReadonlyArray<readonly [Kind, string]> = [
  ["function", "Functions"],
  ["layer", "Layers"],
  ["error", "Errors"],
  ["value", "Constants, schemas and services"],
  ["type", "Types"]
]

/** Each of a page's exports, in exactly one section. */
export const sectionsOf = (page: string, exports: ReadonlyArray<Export>) => {
  const first = (mostUsed[page] ?? []).map((name) => {
    const item = exports.find((each) => each.name === name)
    if (!item) throw new Error(`${page} does not export ${name}. Take it out of scripts/reference/sections.ts.`)
    if (!lastOverloadFirst.has(`${page}.${name}`)) return item
    return { ...item, signature: item.signature.split("\n").toReversed().join("\n") }
  })
  const rest = exports.filter((item) => !first.some(({ name }) => name === item.name))
  return [
    { title: "Most used", items: first },
    ...titles.map(([kind, title]) => ({ title, items: rest.filter((item) => item.kind === kind) }))
  ].filter(({ items }) => items.length > 0)
}
