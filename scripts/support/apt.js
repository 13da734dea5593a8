import { succeeds } from "./run.js"

/**
 * Tries to install a Debian package, which only root can do. The caller looks for what it should have brought.
 * @param {string} name
 */
export const tryApt = (name) => {
  if (process.getuid?.() !== 0) return
  const env = { DEBIAN_FRONTEND: "noninteractive" }
  // One source that cannot be reached fails the update, and need not fail the install.
  succeeds("apt-get", ["update", "-qq"])
  succeeds("apt-get", ["install", "-qq", "-y", "--no-install-recommends", name], { env })
}
