/** Runs `task` again and again, this long apart in real time, and whether or not it fails. Gives the way to stop. */
export const repeat = (millis: number, task: () => Promise<void>): (() => Promise<void>) => {
  let running: Promise<void> | undefined
  const timer = setInterval(() => {
    running ??= task()
      .catch(() => undefined)
      .finally(() => (running = undefined))
  }, millis)
  return async () => {
    clearInterval(timer)
    await running
  }
}
