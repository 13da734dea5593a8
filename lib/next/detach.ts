/**
 * Keeps a request's state out of the engine. Next holds it in async storage, where `fetch` finds its cache, and it would
 * follow every run that the request happened to start or wake.
 */
import type { AsyncLocalStorage } from "node:async_hooks"

/** Runs a function in the context in which the engine was started. */
export type Outside = ReturnType<typeof AsyncLocalStorage.snapshot>

export const detachSignal = (outside: Outside, signal: AbortSignal): AbortSignal => {
  const own = new AbortController()
  const abort = () => outside(() => own.abort())
  if (signal.aborted) abort()
  else signal.addEventListener("abort", abort, { once: true })
  return own.signal
}

/** Reading a streamed body runs the engine's code. With `until`, the body ends when that aborts. */
export const detachBody = (outside: Outside, response: Response, until?: AbortSignal): Response => {
  const reader = response.body?.getReader()
  if (reader === undefined) return response
  const end = () => {
    until?.removeEventListener("abort", end)
    // A body that has failed says so to whoever reads it.
    return outside(() => reader.cancel()).catch(() => {})
  }
  if (until?.aborted) void end()
  else until?.addEventListener("abort", end)

  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
    const { done, value } = await outside(() => reader.read()).catch(async (error: unknown) => {
      await end()
      throw error
    })
    if (!done) return controller.enqueue(value)
    await end()
    controller.close()
  }
  return new Response(new ReadableStream({ pull, cancel: end }, { highWaterMark: 0 }), response)
}
