/** Each call runs `task` once those before it are over, so that an older one never has the last word. */
export const inTurn = (task: () => Promise<void>): (() => Promise<void>) => {
  let last: Promise<unknown> = Promise.resolve()
  return () => {
    const mine = last.then(task)
    last = mine.catch(() => undefined)
    return mine
  }
}
