/** How a command that uses the API ends. */

export const exitCodes = {
  ok: 0,
  refused: 1,
  usage: 2,
  failed: 3,
  cancelled: 4,
  quarantined: 5,
  timeout: 6,
  unreachable: 7,
  unconfirmed: 8
} as const

export type Ending = keyof typeof exitCodes

/** Ends a command with a message. `code` is for programs, as the API's codes are. */
export class Stop extends Error {
  readonly ending: Ending
  readonly code: string

  constructor(ending: Ending, code: string, message: string) {
    super(message)
    this.ending = ending
    this.code = code
  }
}

export const misuse = (message: string): Stop => new Stop("usage", "usage", message)
