/** The longest that a timer can wait. Transactions queue for connections, and a long queue is no failure. */
const forever = 2 ** 31 - 1

/** What every Prisma client is made with. */
export const clientOptions = {
  errorFormat: "minimal",
  transactionOptions: { maxWait: forever, timeout: forever }
} as const
