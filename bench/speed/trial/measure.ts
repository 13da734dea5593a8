/** Clocks and load, as every workload uses them. */

/** What a trial reports, by name. */
export type Figures = Readonly<Record<string, number>>

/** The CPU time of this process alone: a database server's is not in it. */
export const cpuMs = () => {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

export const timed = async (work: () => Promise<unknown>) => {
  const [cpuBefore, began] = [cpuMs(), performance.now()]
  await work()
  return { ms: performance.now() - began, cpu: cpuMs() - cpuBefore }
}

/** Does `work` `count` times, `width` at once. */
export const pool = async (count: number, width: number, work: () => Promise<unknown>): Promise<void> => {
  let begun = 0
  const lane = async () => {
    while (begun++ < count) await work()
  }
  await Promise.all(Array.from({ length: width }, lane))
}

/** By nearest rank, so the 99th percentile of 100 values is the second largest. */
export const percentile = (values: ReadonlyArray<number>, rank: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil((rank * values.length) / 100) - 1]!

export const medians = (trials: ReadonlyArray<Figures>): Figures => {
  const medianOf = (name: string) =>
    percentile(
      trials.flatMap((figures) => figures[name] ?? []),
      50
    )
  return Object.fromEntries(trials.flatMap((figures) => Object.keys(figures)).map((name) => [name, medianOf(name)]))
}
