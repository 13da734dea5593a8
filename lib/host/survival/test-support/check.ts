/** Judges the promise from what the client was told, what the server shows and what happened outside. */
import type { Client } from "../../../api/client.ts"
import type { Customer } from "./Customer.ts"
import { cutOff, effectsOf, type Line, type StepName, steps } from "./outside.ts"
import { listRuns } from "./processes.ts"

export interface Evidence {
  /** The starts and answers that were acknowledged. */
  readonly started: ReadonlyArray<string>
  readonly answered: ReadonlyArray<{ readonly order: string; readonly value: string }>
  /** Every run that the server lists at the end, children too. */
  readonly runs: ReadonlyArray<{ readonly id: string; readonly status: string }>
  /** The result of each order that the server lists. */
  readonly results: Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>
  readonly lines: ReadonlyArray<Line>
  /** What frozen workers did on waking. They may finish a step that is safe to repeat, and that is never recorded. */
  readonly belated?: ReadonlySet<Line>
  readonly integrity: string
}

export const readResults = async (api: Client): Promise<Pick<Evidence, "runs" | "results">> => {
  const runs = await listRuns(api)
  const results: Record<string, Evidence["results"][string]> = {}
  for (const { id, parentId } of runs) {
    if (parentId === undefined) results[id] = (await api.getRun(id)).result as Evidence["results"][string]
  }
  return { runs, results }
}

function* orderViolations(order: string, lines: ReadonlyArray<Line>, { results, belated }: Evidence) {
  const result = results[order]
  if (result?.draft !== order) yield `${order}: draft was not undone before it ran again`
  for (const [step, { kind, after }] of Object.entries(steps)) {
    const effects = effectsOf(lines, order, step)
    if (effects.length === 0) yield `${order}: ${step} never happened`
    if (kind === "keyless" && effects.length > 1) yield `${order}: ${step} happened ${effects.length} times`
    if (kind === "keyless" && result?.[step] !== effects[0]?.receipt) yield `${order}: ${step} has the wrong receipt`

    const keys = new Set(lines.filter((line) => line.step === step).map(({ key }) => key))
    if (keys.size > 1) yield `${order}: ${step} carried ${keys.size} invocation keys`

    const began = lines.findIndex((line) => line.step === step)
    for (const earlier of began === -1 ? [] : after) {
      if (lines.findLastIndex((line) => line.step === earlier && !belated?.has(line)) > began)
        yield `${order}: ${earlier} ran after ${step} began`
    }
  }
}

function* violationsIn(evidence: Evidence) {
  const { started, answered, runs, results, lines, integrity } = evidence
  if (integrity !== "ok") yield `The database is damaged: ${integrity}`
  for (const order of started) if (!(order in results)) yield `${order}: its acknowledged start is lost`
  for (const { order, value } of answered) {
    if (results[order]?.answer !== value) yield `${order}: its acknowledged answer is lost`
  }
  for (const { id, status } of runs) if (status !== "completed") yield `${id}: it is ${status}`

  const byOrder = new Map(Object.keys(results).map((order) => [order, [] as Array<Line>]))
  for (const line of lines) {
    if (byOrder.has(line.order)) byOrder.get(line.order)!.push(line)
    else yield `${line.order}: a step ran, and there is no such run`
  }
  for (const [order, own] of byOrder) yield* orderViolations(order, own, evidence)
}

/** Empty if the promise held. */
export const violations = (evidence: Evidence): ReadonlyArray<string> => [...new Set(violationsIn(evidence))]

/** The counts that a command prints. */
export const summarize = (
  { started, answered, runs, results, lines }: Evidence,
  decided: Customer["decided"]
): string => {
  const effects = (kind: string) => {
    const made = lines.filter(({ step, event }) => event === "effect" && steps[step as StepName].kind === kind)
    return `${made.length} effects of ${new Set(made.map(({ order, step }) => `${order} ${step}`)).size} steps`
  }
  const completed = runs.filter(({ status }) => status === "completed").length
  return `Acknowledged: ${started.length} starts, ${answered.length} answers
Runs: ${completed} of ${runs.length} completed (${Object.keys(results).length} orders and their children)
Steps cut off before their effect: ${cutOff(lines)}
Irreversible, no key: ${effects("keyless")}
Irreversible, with a key: ${effects("keyed")}
Compensable: ${effects("compensable")}
Sealed: ${effects("sealed")}
Unknown outcomes decided: ${decided.happened} had happened, ${decided.didNotHappen} had not
Crash loops resumed: ${decided.crashLoops}`
}
