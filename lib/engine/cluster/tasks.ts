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

/** Each call runs `task` once those before it are over, so that an older one never has the last word. */
export const inTurn = (task: () => Promise<void>): (() => Promise<void>) => {
  let last: Promise<unknown> = Promise.resolve()
  return () => {
    const mine = last.then(task)
    last = mine.catch(() => undefined)
    return mine
  }
}
