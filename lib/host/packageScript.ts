/**
 * `npx` and `npm run` start a command through a shell, which dies of their SIGTERM without passing it on. The server
 * would then go on unseen, with the old code and the database's lock. So it takes the loss of that shell as the signal.
 */

const pollMillis = 250

/** The script's last command is ours, and is not put in the background, so its shell has no reason to leave first. */
const waitsForSignalbox = /(?:^|&&|;)\s*(?:\w+=\S*\s+)*["']?signalbox["']?(?:\s[^&]*)?$/

export const onPackageScriptEnd = (listener: () => void): void => {
  if (!waitsForSignalbox.test(process.env.npm_lifecycle_script ?? "")) return
  const parent = process.ppid
  const timer = setInterval(() => {
    if (process.ppid === parent) return
    clearInterval(timer)
    listener()
  }, pollMillis)
}
