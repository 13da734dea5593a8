/** Tells where a watched run stands. A loop's counts change while its run does not, so they are asked for on a timer. */
import type { Run } from "../../api/client.ts"
import { countsLine, loopName, loopsIn } from "./loops.ts"
import { timeOf } from "./output.ts"
import type { Session } from "./perform.ts"
import { statusLine } from "./words.ts"

const countEveryMillis = 2_000
const mostLoops = 3

export const makeProgress = ({ client, tell }: Pick<Session, "client" | "tell">, id: string, timeout?: AbortSignal) => {
  let told = ""
  let timer: NodeJS.Timeout | undefined
  let reading = new AbortController()

  const stop = () => {
    clearTimeout(timer)
    reading.abort()
  }
  const report = (line: string) => {
    if (line !== told) tell([`${timeOf(Date.now())}  ${line}`])
    told = line
  }
  const show = async (run: Run, isNews = true): Promise<void> => {
    stop()
    const { signal } = (reading = new AbortController())
    // The watch itself reports an outage, and must not end for want of the counts.
    const loops = await client
      .loadGraph(id, {}, timeout ? AbortSignal.any([signal, timeout]) : signal)
      .then(loopsIn, () => undefined)
    if (signal.aborted) return
    const counts = loops?.slice(-mostLoops).map((loop) => `${loopName(loop)}, ${countsLine(loop.counts)}`) ?? []
    if (loops || isNews) report(counts.length > 0 ? `${statusLine(run)} (${counts.join("; ")})` : statusLine(run))
    if (run.status === "running") timer = setTimeout(() => void show(run, false), countEveryMillis)
  }
  const showOutage = () => report("The server is away. Waiting for it to come back.")
  return { show, showOutage, stop }
}
