/** W1 to W4 on every engine. The engines take turns, so that a change in the machine's load falls on all of them. */
import { type Bench, signalboxTrial } from "./Bench.ts"
import { floor } from "./floor.ts"
import { compared, type Options } from "./options.ts"
import type { StoreKind } from "./Stores.ts"
import { titles } from "./table.ts"
import { type Figures, medians } from "./trial/measure.ts"

export interface Entrant {
  readonly engine: Options["engines"][number]
  readonly store: StoreKind
}

export type Standing = Entrant & { readonly figures: Figures }

const entrants: ReadonlyArray<Entrant> = [
  { engine: "signalbox", store: "sqlite" },
  { engine: "openworkflow", store: "sqlite" },
  { engine: "effect", store: "sqlite" },
  { engine: "restate", store: "embedded" },
  { engine: "signalbox", store: "postgres" },
  { engine: "dbos", store: "postgres" },
  { engine: "openworkflow", store: "postgres" },
  { engine: "effect", store: "postgres" }
]

export const compare = async (bench: Bench) => {
  const { engines, databases, trials } = bench.options
  const field = entrants
    .filter(
      ({ engine, store }) => engines.includes(engine) && databases.includes(store === "embedded" ? "sqlite" : store)
    )
    .map((entrant) => ({ ...entrant, results: [] as Array<Figures> }))
  const floors = databases.map((store) => ({ store, results: [] as Array<Figures> }))

  for (let trial = 0; trial < trials; trial++) {
    for (const { engine, store, results } of trial % 2 === 0 ? field : field.toReversed()) {
      console.error(`Trial ${trial + 1} of ${trials}: ${engine} on ${titles[store]}`)
      const script = engine === "signalbox" ? signalboxTrial : `peers/${engine}.ts`
      results.push(await bench.stores.lend(store, (empty) => bench.trial(script, empty, bench.chosen(compared))))
    }
    for (const { store, results } of floors) results.push(await bench.stores.lend(store, floor))
  }
  return {
    standings: field.map(({ results, ...entrant }): Standing => ({ ...entrant, figures: medians(results) })),
    floors: floors.map(({ store, results }) => ({ store, commits: medians(results).floor! }))
  }
}
