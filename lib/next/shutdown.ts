/** Drains when the app is told to stop. The process and its exit stay the app's. */
import { createRequire } from "node:module"
import { resolve } from "node:path"

const signals = ["SIGINT", "SIGTERM"] as const

/** The app's own Next, which need not be the version that the console is built on. */
const findAfter = (): ((task: Promise<void>) => void) =>
  createRequire(resolve(process.argv[1] ?? "server.js"))("next/dist/server/after/after.js").after

export const drainOnSignals = (drain: () => Promise<void>) => {
  let release: () => void
  const drained = new Promise<void>((done) => (release = done))

  const forget = () => signals.forEach((signal) => process.off(signal, onSignal))
  const onSignal = (signal: NodeJS.Signals) => {
    forget()
    const isAlone = process.listenerCount(signal) === 0
    void drain().finally(() => {
      release()
      // Without our listener, the signal would have ended the process.
      if (isAlone) process.kill(process.pid, signal)
    })
  }
  // First, so that a library which counts the listeners finds ours gone.
  for (const signal of signals) process.prependListener(signal, onSignal)

  let isAwaited = false
  return {
    /** Next waits for what is given to `after` before it exits, and takes it only inside a request. */
    askNextToWait: () => {
      if (isAwaited) return
      try {
        findAfter()(drained)
        isAwaited = true
      } catch {
        // This call is from no request. A later one may be.
      }
    },
    dispose: () => {
      forget()
      release()
    }
  }
}
