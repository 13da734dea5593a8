/** Judges the promise from what the client was told, what the server shows and what happened outside. */
import { effectsOf, type Line, steps } from "./outside.ts"

export interface Evidence {
  /** The starts and answers that were acknowledged. */
  readonly started: ReadonlyArray<string>
  readonly answered: ReadonlyArray<{ readonly order: string; readonly value: string }>
  /** Every run that the server lists at the end, children too. */
  readonly runs: ReadonlyArray<{ readonly id: string; readonly status: string }>
  /** The result of each order that the server lists. */
  readonly results: Readonly<Record<string, Readonly<Record<string, unknown>> | undefined>>
  readonly lines: ReadonlyArray<Line>
  readonly integrity: string
}

function* orderViolations(order: string, lines: ReadonlyArray<Line>, result: Evidence["results"][string]) {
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
      if (lines.findLastIndex((line) => line.step === earlier) > began)
        yield `${order}: ${earlier} ran after ${step} began`
    }
  }
}

function* violationsIn({ started, answered, runs, results, lines, integrity }: Evidence) {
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
  for (const [order, own] of byOrder) yield* orderViolations(order, own, results[order])
}

/** Empty if the promise held. */
export const violations = (evidence: Evidence): ReadonlyArray<string> => [...new Set(violationsIn(evidence))]
