/** What `signalbox console` and the app behind it agree on. */
import type { Flags } from "../settings.ts"

/** Holds the host at which a browser reached the console. It is no secret, and lets nobody in. */
export const consoleHeader = "signalbox-console"

/** The app has 3000, and Next takes the ports after it when that is busy. */
export const consolePort = "3100"

export const withConsolePort = (flags: Flags, env: NodeJS.ProcessEnv): Flags => ({
  ...flags,
  port: flags.port ?? (env.SIGNALBOX_PORT ? undefined : consolePort)
})
