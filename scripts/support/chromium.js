import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { run } from "./run.js"

const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]

/** @param {string} name */
const onPath = (name) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync)

const installed = () => names.map(onPath).find(Boolean)

/** The path of a Chromium: the one in SIGNALBOX_CHROMIUM, else one on PATH, else one that this installs. */
export const findChromium = async () => {
  const chosen = process.env.SIGNALBOX_CHROMIUM
  if (chosen && !existsSync(chosen)) throw new Error(`SIGNALBOX_CHROMIUM names ${chosen}, which does not exist.`)
  const found = chosen || installed()
  if (found) return found

  console.error("Installing Chromium...")
  if (process.getuid?.() === 0 && existsSync("/etc/debian_version")) {
    run("apt-get", ["update", "-qq"])
    run("apt-get", ["install", "-qq", "-y", "chromium"], { env: { DEBIAN_FRONTEND: "noninteractive" } })
    const fromDebian = installed()
    if (fromDebian) return fromDebian
  }
  run("npx", ["playwright", "install", "--no-shell", "chromium"])
  const { chromium } = await import("@playwright/test")
  return chromium.executablePath()
}
