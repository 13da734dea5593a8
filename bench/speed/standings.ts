/** Prints each engine's figures, and Signalbox's lead over the best peer. */
import type { compare, Entrant, Standing } from "./compare.ts"
import { figure, printTable, titles, verdict } from "./table.ts"

/** `least` and `aim` are how many times better than the best peer Signalbox must be, and would like to be. */
const measures = [
  { key: "w1", title: "W1 steps/s", isRate: true, least: { sqlite: 1.5, postgres: 1.5 }, aim: 3 },
  { key: "w2", title: "W2 runs/s", isRate: true, least: { sqlite: 4, postgres: 3 }, aim: 10 },
  { key: "w3", title: "W3 ms", isRate: false, least: { sqlite: 4, postgres: 3 }, aim: 10 },
  { key: "w4p50", title: "W4 p50 ms", isRate: false, least: { sqlite: 1, postgres: 1 }, aim: 2 },
  { key: "w4p99", title: "W4 p99 ms", isRate: false, least: { sqlite: 1, postgres: 1 }, aim: 2 }
]

const cpuMeasures = [
  { key: "w1Cpu", title: "W1 step" },
  { key: "w2Cpu", title: "W2 run" },
  { key: "w3Cpu", title: "W3 step" },
  { key: "w4Cpu", title: "W4 signal" }
]

const names = {
  signalbox: "Signalbox",
  dbos: "DBOS",
  openworkflow: "OpenWorkflow",
  effect: "Effect",
  restate: "Restate"
}
const nameOf = ({ engine, store }: Entrant) => `${names[engine]}, ${titles[store]}`

const printFigures = (title: string, standings: ReadonlyArray<Standing>, columns: typeof cpuMeasures) => {
  const measured = columns.filter(({ key }) => key in standings[0]!.figures)
  printTable(title, [
    ["Engine", ...measured.map((column) => column.title)],
    ...standings.map((standing) => [nameOf(standing), ...measured.map(({ key }) => figure(standing.figures[key]!))])
  ])
}

const printLead = (ours: Standing, peers: ReadonlyArray<Standing>) => {
  const store = ours.store === "postgres" ? "postgres" : "sqlite"
  const rivals = store === "postgres" ? peers.filter((peer) => peer.store === store) : peers
  if (rivals.length === 0) return
  const rows = measures
    .filter(({ key }) => key in ours.figures)
    .map(({ key, title, isRate, least, aim }) => {
      const leadOver = ({ figures }: Standing) => (ours.figures[key]! / figures[key]!) ** (isRate ? 1 : -1)
      const best = rivals.toSorted((a, b) => leadOver(a) - leadOver(b))[0]!
      const lead = leadOver(best)
      return [
        title,
        figure(ours.figures[key]!),
        `${figure(best.figures[key]!)} (${nameOf(best)})`,
        lead.toFixed(2),
        `${least[store]}: ${verdict(lead >= least[store])}`,
        `${aim}: ${verdict(lead >= aim).toLowerCase()}`
      ]
    })
  printTable(`${nameOf(ours)}, against the best ${store === "postgres" ? "peer on PostgreSQL" : "of all peers"}`, [
    ["Measure", "Signalbox", "Best peer", "Times better", "Target", "Aim"],
    ...rows
  ])
}

export const printStandings = ({ standings, floors }: Awaited<ReturnType<typeof compare>>, trials: number): void => {
  if (standings.length === 0) return
  printFigures(`Medians of ${trials}`, standings, measures)
  printFigures("Milliseconds of CPU in the program's own process, without any server's", standings, cpuMeasures)
  const peers = standings.filter(({ engine }) => engine !== "signalbox")
  for (const standing of standings) if (standing.engine === "signalbox") printLead(standing, peers)
  printTable("The floor", [
    ["Database", "Bare one-row commits a second"],
    ...floors.map(({ store, commits }) => [titles[store], figure(commits)])
  ])
}
