/** What kind of failure PostgreSQL has reported through Prisma. */

interface Reported {
  readonly name?: string
  readonly code?: string
  readonly message?: string
  readonly cause?: { readonly kind?: string; readonly originalCode?: string }
  readonly meta?: { readonly driverAdapterError?: Reported }
}

const causeOf = (error: unknown) => {
  const { meta, cause } = (error ?? {}) as Reported
  return meta?.driverAdapterError?.cause ?? cause
}

const sqlState = (error: unknown) => causeOf(error)?.originalCode

const unreachable = ["DatabaseNotReachable", "ConnectionClosed", "SocketTimeout"]
/** The driver gives these no code. */
const cutOff =
  /^(Connection terminated|timeout exceeded when trying to connect|Client has encountered a connection error)/

/** The server is down, starting, stopping, out of connections or read-only, or it refuses our password. */
export const isOutage = (error: unknown): boolean =>
  unreachable.includes(causeOf(error)?.kind ?? "") ||
  /^(08|25006|28|57P|53300)/.test(sqlState(error) ?? "") ||
  cutOff.test((error as Reported | undefined)?.message ?? "")

/** A deadlock, a lock that took too long, or a row that another process inserted first. Nothing was committed. */
export const isContention = (error: unknown): boolean =>
  ["40P01", "40001", "55P03", "23505"].includes(sqlState(error) ?? "")

/**
 * The SQLSTATEs of bad data, a bad statement, an exceeded limit and damage. A missing privilege is none of a run's doing,
 * and nor is XX000, which any internal fault gives.
 */
const lasting = /^(0A|2[1-3]|42(?!501)|54|XX00[12])/

/** Whether the same read may work later. An error counts as temporary unless it is known to be permanent. */
export const mayPass = (error: unknown): boolean => {
  const { name, code } = (error ?? {}) as Reported
  return name !== "PrismaClientValidationError" && code !== "P2025" && !lasting.test(sqlState(error) ?? "")
}
