/** One event stream for all the tabs of a browser, which allows only six connections to a server. */
import { type Change, eventsPath } from "../../lib/api/client.ts"

export type Connection = "connecting" | "live" | "offline"
export type Report = { readonly connection: Connection } | { readonly change: Change }

const name = "signalbox-events"
const retryMs = 1500

/** Holds the stream open until `signal` aborts. EventSource gives up for good on an error reply, so this retries. */
const hold = (signal: AbortSignal, report: (report: Report) => void) =>
  new Promise<void>((release) => {
    if (signal.aborted) return release()
    let source: EventSource
    let retry: ReturnType<typeof setTimeout> | undefined
    const connect = () => {
      source = new EventSource(eventsPath)
      source.addEventListener("open", () => {
        report({ connection: "live" })
        report({ change: { everything: true, runs: [] } })
      })
      source.addEventListener("message", (event) => report({ change: JSON.parse(event.data as string) as Change }))
      source.addEventListener("error", () => {
        source.close()
        report({ connection: "offline" })
        retry = setTimeout(connect, retryMs)
      })
    }
    connect()
    signal.addEventListener("abort", () => {
      clearTimeout(retry)
      source.close()
      release()
    })
  })

/** Reports to `listener` until the returned function is called. One visible tab holds the stream and tells the rest. */
export const follow = (listener: (report: Report) => void): (() => void) => {
  const channel = new BroadcastChannel(name)
  let turn = new AbortController()
  let held: Report | undefined

  const lead = async (signal: AbortSignal) => {
    await hold(signal, (report) => {
      if ("connection" in report) held = report
      channel.postMessage(report)
      listener(report)
    })
    held = undefined
  }

  // A hidden tab may be frozen at any moment, so it must not be the one that the others rely on.
  const onVisibility = () => {
    turn.abort()
    if (document.hidden) return
    turn = new AbortController()
    const { signal } = turn
    channel.postMessage("hello")
    // Browsers give locks only to HTTPS and loopback pages.
    if (!isSecureContext) return void lead(signal)
    navigator.locks.request(name, { signal }, () => lead(signal)).catch((error) => signal.aborted || reportError(error))
  }

  channel.addEventListener("message", ({ data }: MessageEvent<Report | "hello">) => {
    if (data === "hello") return held && channel.postMessage(held)
    if (!document.hidden) listener(data)
  })
  document.addEventListener("visibilitychange", onVisibility)
  onVisibility()

  return () => {
    document.removeEventListener("visibilitychange", onVisibility)
    turn.abort()
    channel.close()
  }
}
