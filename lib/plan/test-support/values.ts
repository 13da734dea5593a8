import { GraphBuildError } from "../GraphBuildError.ts"

/** The GraphBuildError that a function throws. */
export const refusalOf = (attempt: () => unknown): GraphBuildError => {
  try {
    attempt()
  } catch (error) {
    if (error instanceof GraphBuildError) return error
    throw error
  }
  throw new Error("Nothing was refused")
}

/** A zero inside this many arrays. */
export const nested = (depth: number): unknown => Array.from({ length: depth }).reduce((inner) => [inner], 0)

/** An object whose field `self` is the object. */
export const cyclic = (): object => {
  const value: Record<string, unknown> = {}
  value.self = value
  return value
}
