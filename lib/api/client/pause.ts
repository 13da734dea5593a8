/** Waits until `wake` is called or the time is up. It rejects with the reason of `signal`. */
export const pause = (
  millis: number | undefined,
  signal: AbortSignal | undefined,
  onStart?: (wake: () => void) => void
) =>
  new Promise<void>((resolve, reject) => {
    signal?.throwIfAborted()
    const end = () => {
      clearTimeout(timer)
      signal?.removeEventListener("abort", end)
      if (signal?.aborted) reject(signal.reason)
      else resolve()
    }
    const timer = millis === undefined ? undefined : setTimeout(end, millis)
    signal?.addEventListener("abort", end)
    onStart?.(end)
  })

/** Grows to between 2.5 and 5 seconds. The spread keeps clients from all coming back at once. */
export const backoff = (failures: number): number => Math.min(200 * 2 ** failures, 5_000) * (1 - Math.random() / 2)
