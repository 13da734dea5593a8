/** Which database a client talks to. Only raw SQL needs to know. */

const mark = "$isPostgres"

/** Prisma gives each transaction a view of its client, so the mark shows there too. */
export const markPostgres = <Client extends object>(client: Client): Client => Object.assign(client, { [mark]: true })

export const isPostgres = (clientOrTransaction: object): boolean => mark in clientOrTransaction
