/** Becomes `next dev` or `next start`, on Signalbox's host and port. Later flags override them. */
import { generate, install } from "./support/steps.js"

install()
generate()

const host = process.env.SIGNALBOX_HOST || "127.0.0.1"
process.argv.splice(3, 0, "--hostname", host, "--port", process.env.SIGNALBOX_PORT || "3000")
// By default `next dev` kills its server 100 ms after a signal, in the middle of the drain.
process.env.NEXT_EXIT_TIMEOUT_MS ??= "30000"
process.env.NEXT_TELEMETRY_DISABLED = "1"
await import(import.meta.resolve("next/dist/bin/next"))
