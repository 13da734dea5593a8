/** What a round's children have done that cannot be undone, and that a changed plan may now do itself. */
import { KinReader } from "../../store/queries/retry.ts"
import { mayHaveActed } from "../adopt/record.ts"
import { firstOf, type Round } from "./Round.ts"

const mostEntries = 200_000

/**
 * Those of these actions that each child has begun, in any round or descendant, by the child's number. Past the bound,
 * every child is taken to have begun them all.
 */
export const childActs = async (
  { core, waits }: Round,
  actions: ReadonlySet<string>
): Promise<ReadonlyMap<number, ReadonlySet<string>>> => {
  const children = actions.size === 0 ? [] : waits.all().flatMap(({ childNo }) => childNo ?? [])
  const reader = new KinReader(core.reader.client, mostEntries)
  const acts = new Map(children.map((no) => [no, new Set<string>()]))
  const actsAbove = new Map(acts)
  for (let level = children; level.length > 0;) {
    const family = await reader.read(level, 0)
    if (!family) return new Map(children.map((no) => [no, actions]))
    level = []
    for (const { run, rounds, awaited, children: started, retry } of family) {
      const found = actsAbove.get(run.no)!
      for (const step of [...rounds.values()].flatMap(({ steps }) => [...steps.values()])) {
        if (mayHaveActed(step) && actions.has(firstOf(step).action)) found.add(firstOf(step).action)
      }
      for (const no of [...awaited.map(({ childNo }) => childNo!), ...started.map((child) => child.no), retry?.runNo]) {
        if (no === undefined || actsAbove.has(no)) continue
        actsAbove.set(no, found)
        level.push(no)
      }
    }
  }
  return acts
}
