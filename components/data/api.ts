import { ApiError, makeClient } from "../../lib/api/client.ts"

export const api = makeClient()

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status

/** Whether the server understood the request and said no, so that asking again is of no use. */
export const isRefusal = (error: unknown) => error instanceof ApiError && error.status >= 400 && error.status < 500
