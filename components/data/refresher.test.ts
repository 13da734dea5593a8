import { QueryClient, QueryObserver } from "@tanstack/react-query"
import { expect, onTestFinished, test, vi } from "vitest"
import { makeRefresher } from "./refresher.ts"

/** Sends a change every 10 ms for 5 s. Gives the change that each fetch of each kind of query saw. */
const storm = async (latencies: Record<string, number>) => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const client = new QueryClient()
  const seen: Record<string, Array<number>> = {}
  let latest = 0
  for (const [kind, latency] of Object.entries(latencies)) {
    const versions: Array<number> = (seen[kind] = [])
    const queryFn = () => {
      const version = latest
      versions.push(version)
      return new Promise((resolve) => setTimeout(resolve, latency, version))
    }
    onTestFinished(new QueryObserver(client, { queryKey: [kind], queryFn }).subscribe(() => {}))
  }
  const refresh = makeRefresher(client)
  while (latest < 500) {
    latest++
    refresh({ everything: true, runs: [] })
    await vi.advanceTimersByTimeAsync(10)
  }
  await vi.advanceTimersByTimeAsync(20_000)
  return seen
}

test("five hundred changes cost a few fetches, and the last fetch sees the last change", async () => {
  const { runs, overview } = await storm({ runs: 5, overview: 5 })
  expect(runs!.length).toBeLessThan(30)
  expect(overview!.length).toBeLessThan(10)
  expect([runs!.at(-1), overview!.at(-1)]).toEqual([500, 500])
})

test("a slow summary does not hold up a list", async () => {
  expect((await storm({ runs: 5, overview: 4000 })).runs!.length).toBeGreaterThan(20)
})

test("a count that a person is asked to confirm stays as they saw it", async () => {
  expect((await storm({ fixed: 5 })).fixed).toEqual([0])
})
