/** Keeps what a step's body logs in the journal. The entries go with other commits, and cause none of their own. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import { memoize } from "effect/Function"
import * as Logger from "effect/Logger"
import * as References from "effect/References"
import type { AttemptData, LogLine } from "../../../store/entries.ts"
import { hidePasswords, type Passwords } from "../../../store/secrets/passwords.ts"
import { storeDefect } from "../../values/defects.ts"
import type { Round } from "../round/Round.ts"
import { hidingPasswords } from "./hidingPasswords.ts"

const bounds = { lines: 200, bytes: 64 * 1024, lineCharacters: 4_096 }

/** Values are serialised as defects are, which masks each `Redacted` and keeps only plain data. */
const textOf = (value: unknown, passwords: Passwords): string => {
  const stored = hidePasswords(storeDefect(value), passwords)
  return typeof stored === "string" ? stored : JSON.stringify(stored)
}

const messageOf = ({ message, cause, fiber }: Logger.Options<unknown>, passwords: Passwords) => {
  const annotations = Object.entries(fiber.getRef(References.CurrentLogAnnotations))
  const text = [
    ...[message].flat().map((part) => textOf(part, passwords)),
    ...annotations.map(([name, value]) => `${name}=${textOf(value, passwords)}`),
    ...(cause.reasons.length > 0 ? [textOf(Cause.squash(cause), passwords)] : [])
  ].join(" ")
  return text.length > bounds.lineCharacters ? `${text.slice(0, bounds.lineCharacters)}…` : text
}

export class AttemptLog {
  #lines = 0
  #bytes = 0
  #isFull = false
  #isClosed = false
  /** Lines that were dropped, and that no entry counts yet. */
  #dropped = 0
  /** The lines of the entry that no commit has taken yet. */
  #unwritten: Array<LogLine> | undefined

  constructor(
    readonly round: Round,
    readonly attempt: AttemptData
  ) {}

  add(options: Logger.Options<unknown>): void {
    if (this.#isClosed || this.round.isOver) return
    if (this.#isFull) {
      this.#dropped++
      return
    }
    const line = {
      at: options.date.getTime(),
      level: options.logLevel,
      message: messageOf(options, this.round.passwords.all)
    }
    this.#bytes += Buffer.byteLength(line.message)
    this.#isFull = ++this.#lines > bounds.lines || this.#bytes > bounds.bytes
    const lines = this.#entry()
    if (this.#isFull) this.#dropped++
    else lines.push(line)
  }

  /** A fiber that outlives its attempt adds nothing to the journal. */
  close(): undefined {
    if (this.#dropped > 0 && !this.round.isOver) this.#entry()
    this.#isClosed = true
  }

  #entry(): Array<LogLine> {
    if (this.#unwritten) return this.#unwritten
    const lines: Array<LogLine> = (this.#unwritten = [])
    this.round.journal.note("log", () => {
      const dropped = this.#dropped || undefined
      this.#unwritten = undefined
      this.#dropped = 0
      return { key: this.attempt.key, attempt: this.attempt.attempt, lines, dropped }
    })
    return lines
  }
}

const CurrentLog = Context.Reference<AttemptLog | undefined>("signalbox/CurrentLog", { defaultValue: () => undefined })

export const stepOfLog = (fiber: Logger.Options<unknown>["fiber"]) => {
  const log = fiber.getRef(CurrentLog)
  if (!log) return undefined
  const { action, attempt } = log.attempt
  return { runId: log.round.address.runId, flow: log.round.history.opening.flow, action, attempt }
}

const keeper = Logger.make((options) => options.fiber.getRef(CurrentLog)?.add(options))

const withKeeper = memoize((loggers: ReadonlySet<Logger.Logger<unknown, unknown>>) => new Set([...loggers, keeper]))

/** The same services, in which every line goes to `log` as well as to their own loggers. */
export const loggingTo = <R>(log: AttemptLog, services: Context.Context<R>): Context.Context<R> => {
  const loggers = hidingPasswords(Context.get(services, Logger.CurrentLoggers), log.round.passwords.all, keeper)
  return Context.add(Context.add(services, CurrentLog, log), Logger.CurrentLoggers, withKeeper(loggers))
}
