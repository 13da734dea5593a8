import * as Argument from "effect/cli/Argument"
import { defaults } from "../host/settings.ts"
import { setting } from "./setting.ts"

/** What `start` and `worker` both take. */
export const engineSettings = {
  flowsFile: Argument.File("FLOWS_FILE").pipe(
    Argument.withDescription("A TypeScript or JavaScript file whose default export is a Layer")
  ),
  host: setting("host", "HOST", `Address to listen on (default ${defaults.host})`),
  database: setting("database", "URL", `Where runs are kept: file: or postgres:// (default ${defaults.database})`),
  "public-url": setting("public-url", "URL", "The address that people use, behind a proxy or another name"),
  "max-active-runs": setting(
    "max-active-runs",
    "COUNT",
    "The most runs that this process drives at once (default 1000)"
  ),
  workspaces: setting("workspaces", "DIRECTORY", "On PostgreSQL, where workspaces are kept (default .signalbox)"),
  retention: setting("retention", "PERIOD", "Delete runs this long after they end, such as 90d (default: never)"),
  "log-format": setting("log-format", "FORMAT", "text or json (default text)")
}

/** What `start` and `dev` both take. */
export const serverSettings = {
  port: setting("port", "PORT", `Port to listen on, or 0 for any free one (default ${defaults.port})`),
  ...engineSettings
}
