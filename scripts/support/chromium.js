import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { tryApt } from "./apt.js"
import { succeeds } from "./run.js"

const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]

/**
 * Being there is not enough: Ubuntu's package is a stub for a snap, and Playwright's build may lack libraries.
 * @param {string} path
 */
const starts = (path) => existsSync(path) && succeeds(path, ["--version"], { stdio: "ignore" })

const onPath = () => {
  const directories = (process.env.PATH ?? "").split(delimiter)
  return names.flatMap((name) => directories.map((directory) => join(directory, name))).find(starts)
}

const ofPlaywright = async () => [(await import("@playwright/test")).chromium.executablePath()].find(starts)

const installByPlaywright = () => {
  succeeds("npx", ["playwright", "install", "--no-shell", "chromium"])
  return ofPlaywright()
}

/** The path of a Chromium: the one in SIGNALBOX_CHROMIUM, else one on PATH, else one that this installs. */
export const findChromium = async () => {
  const chosen = process.env.SIGNALBOX_CHROMIUM
  if (chosen && !existsSync(chosen)) throw new Error(`SIGNALBOX_CHROMIUM names ${chosen}, which does not exist.`)
  const found = chosen || (onPath() ?? (await ofPlaywright()))
  if (found) return found

  console.error("Installing Chromium...")
  tryApt("chromium")
  const installed = onPath() ?? (await installByPlaywright())
  if (installed) return installed
  console.error(
    "The browser tests need Chromium, and none could be installed. Install it, such as with " +
      "`sudo apt-get install chromium`, or set SIGNALBOX_CHROMIUM to the path of a Chromium or Chrome."
  )
  return process.exit(1)
}
