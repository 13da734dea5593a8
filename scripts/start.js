/** Installs and builds what is stale, then becomes `signalbox start` on the demo flows. */
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { root } from "./support/run.js"
import { build, install } from "./support/steps.js"

const parent = process.ppid

install()
build()

// npm cannot pass on a kill -9, and a server left behind would keep the port and the database.
if (process.env.npm_lifecycle_event === "start") {
  setInterval(() => process.ppid === parent || process.kill(process.pid, "SIGKILL"), 100).unref()
}

// The server runs in this process, so signals need no forwarding.
process.argv.splice(2, 0, "start", process.env.SIGNALBOX_FLOWS || "examples/flows.ts")
await import(pathToFileURL(join(root, "dist/cli/main.js")).href)
