/** One stream of live updates for all that a client waits on: a browser has only six connections to a server. */
import * as Sse from "effect/encoding/Sse"
import type { Change } from "../definition/index.ts"
import { backoff, pause } from "./pause.ts"
import type { Transport } from "./transport.ts"

/** Three of the server's heartbeats. */
const silenceMillis = 45_000

/** A busy server says `everything` ten times a second, and each waiter would ask as often. */
const everythingMillis = 1_000

/** Reads one connection until it ends, falls silent or is stopped. */
const readEvents = async (
  open: Transport["openEvents"],
  stop: AbortSignal,
  on: { readonly connect: () => void; readonly change: (change: Change) => void }
) => {
  const connection = new AbortController()
  const hangUp = () => connection.abort()
  let silence = setTimeout(hangUp, silenceMillis)
  stop.addEventListener("abort", hangUp)
  try {
    const response = await open(connection.signal)
    const parser = Sse.makeParser((event) => event._tag === "Event" && on.change(JSON.parse(event.data) as Change))
    const sink = new WritableStream<string>({
      write: (text) => {
        clearTimeout(silence)
        silence = setTimeout(hangUp, silenceMillis)
        parser.feed(text)
      }
    })
    if (response.ok && response.headers.get("content-type")?.startsWith("text/event-stream")) on.connect()
    await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal: connection.signal })
  } finally {
    clearTimeout(silence)
    stop.removeEventListener("abort", hangUp)
  }
}

/** Calls `listener` whenever the run may have changed, until the function that it returns is called. */
export type OnChange = (runId: string, listener: () => void) => () => void

export const makeChanges = (open: Transport["openEvents"]): OnChange => {
  const listeners = new Map<() => void, string>()
  let following: AbortController | undefined

  const tellAll = () => listeners.forEach((_, listener) => listener())

  const follow = async (stop: AbortSignal) => {
    let failures = 0
    let gathering: Promise<void> | undefined
    const change = ({ everything, runs }: Change) => {
      for (const [listener, runId] of listeners) if (runs.includes(runId)) listener()
      if (!everything) return
      gathering ??= pause(everythingMillis, stop).then(
        () => {
          gathering = undefined
          tellAll()
        },
        () => {}
      )
    }
    // Nothing is replayed, so each waiter reads again once the stream is open.
    const connect = () => {
      failures = 0
      tellAll()
    }
    while (!stop.aborted) {
      // Whatever broke the stream, each waiter meets it in a request of its own, and judges it there.
      await readEvents(open, stop, { connect, change }).catch(() => {})
      await pause(backoff(failures++), stop).then(tellAll, () => {})
    }
  }

  return (runId, listener) => {
    listeners.set(listener, runId)
    if (following === undefined) void follow((following = new AbortController()).signal)
    return () => {
      listeners.delete(listener)
      if (listeners.size > 0) return
      following?.abort()
      following = undefined
    }
  }
}
