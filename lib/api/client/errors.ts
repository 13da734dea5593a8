import type { Problem } from "../definition/index.ts"

/** What a call rejects with. `status` is 0 when there was no usable reply. */
export class ApiError extends Error {
  override readonly name = "ApiError"
  readonly status: number
  readonly code: string

  constructor(status: number, problem: Problem, options?: ErrorOptions) {
    super(problem.message, options)
    this.status = status
    this.code = problem.code
  }
}

/** A run ended with neither its result nor an error that its flow declares. The `cause` of a defect is its JSON. */
export class RunError extends Error {
  override readonly name = "RunError"
  readonly runId: string
  readonly code: "defect" | "cancelled"

  constructor(runId: string, code: "defect" | "cancelled", message: string, options?: ErrorOptions) {
    super(message, options)
    this.runId = runId
    this.code = code
  }
}

/** Whether the server is down or starting, as it or a proxy in front of it says. */
export const isOutage = (error: unknown): error is ApiError =>
  error instanceof ApiError && (error.code === "unreachable" || [502, 503, 504].includes(error.status))
