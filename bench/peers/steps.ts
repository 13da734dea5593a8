/** The two shapes of work, for engines whose workflows are async functions. */

type Step = (i: number) => PromiseLike<unknown>

export const numbers = (count: number): Array<number> => Array.from({ length: count }, (_, i) => i)

export const inTurn = async (count: number, step: Step): Promise<number> => {
  for (const i of numbers(count)) await step(i)
  return count
}

export const atOnce = async (count: number, step: Step): Promise<number> =>
  (await Promise.all(numbers(count).map(step))).length
