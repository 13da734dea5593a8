/** Drains when the app is told to stop, and has the app's exit wait for that. */
import { constants } from "node:os"
import { setTimeout } from "node:timers/promises"

const signals = ["SIGINT", "SIGTERM"] as const

/** With the drain's own bound, it is under the 30 seconds that Kubernetes allows. */
const closeMillis = 8_000

interface Steps {
  readonly drain: () => Promise<void>
  readonly close: () => Promise<void>
}

/** Gives the way to stop listening. */
export const stopOnSignals = ({ drain, close }: Steps): (() => void) => {
  const forget = () => signals.forEach((signal) => process.off(signal, onSignal))

  const onSignal = (signal: NodeJS.Signals) => {
    forget()
    const drained = drain()
    const exit = process.exit.bind(process)
    const closeThen = (end: () => void) =>
      void drained
        .then(() => Promise.race([close(), setTimeout(closeMillis)]))
        .finally(() => {
          process.exit = exit
          end()
        })

    // Without our listener, the signal would have ended the process.
    if (process.listenerCount(signal) === 0) return closeThen(() => process.kill(process.pid, signal))
    // Next exits once its requests have ended, and can be asked to wait only from inside one, of which there may be none.
    process.exit = ((code) => {
      const isOrderly = !code || code === 128 + constants.signals[signal]
      return isOrderly ? closeThen(() => exit(code)) : exit(code)
    }) as typeof process.exit
  }

  // First, so that a library which counts the listeners finds ours gone.
  for (const signal of signals) process.prependListener(signal, onSignal)
  return forget
}
