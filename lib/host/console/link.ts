/** What `signalbox console` and the app behind it agree on. */
import type { Flags } from "../settings.ts"

/** Holds the host at which a browser reached the console. */
export const consoleHeader = "signalbox-console"

/** Holds the console's key. That opens the way to sign in, and signs nobody in. */
export const keyHeader = "signalbox-console-key"

export const unknownConsole = {
  code: "unknown_console",
  message:
    "The app does not know this console. Run the console in the app's directory and as its user, or give both the same SIGNALBOX_CONSOLE_KEY."
}

/** The app has 3000, and Next takes the ports after it when that is busy. */
export const consolePort = "3100"

export const withConsolePort = (flags: Flags, env: NodeJS.ProcessEnv): Flags => ({
  ...flags,
  port: flags.port ?? (env.SIGNALBOX_PORT ? undefined : consolePort)
})
