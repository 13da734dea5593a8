/** The passwords that have reached a round: in its answers, its payload, or the result of a child or of the cache. */
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import type { Json } from "../../../store/entries.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import { passwordsOfAnswer } from "../../../store/secrets/answers.ts"
import {
  hideInText,
  type Passwords,
  passwordsIn,
  passwordsOfExit,
  withPasswordsListed
} from "../../../store/secrets/passwords.ts"
import { detailWithPasswords } from "../../../store/secrets/waits.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import type { Written } from "../../values/exits.ts"

/** Most rounds have none, and then each method returns at once. */
export class KnownPasswords {
  #all: Passwords

  constructor(stored: StoredRound, ofPayload: Passwords = []) {
    this.#all = ofPayload
    this.learnFromRecord(stored)
  }

  learnFromRecord({ rows, childExits }: StoredRound): void {
    for (const { exit } of rows) this.learnFrom(exit)
    for (const exit of childExits.values()) this.learnFrom(exit)
  }

  get all(): Passwords {
    return this.#all
  }

  learnFrom(exit: string | null | undefined): void {
    this.learn(passwordsOfExit(exit))
  }

  in(value: unknown): Passwords | undefined {
    return this.#all.length === 0 ? undefined : passwordsIn(value, this.#all)
  }

  /** Masks them for good, so use it only on text that the engine never reads back. */
  hide(text: string): string {
    return this.#all.length === 0 ? text : hideInText(text, this.#all)
  }

  listInExit(exit: string): string {
    return this.#all.length === 0 ? exit : withPasswordsListed(exit, this.#all)
  }

  /** Also learns the passwords in the outcome, if it is the answer to a question. */
  listInOutcome({ kind, input }: AnyWithProps, written: Written): Written {
    const schema =
      kind === "question" && written.ok ? (input?.json as { readonly schema?: Json } | undefined)?.schema : undefined
    if (schema !== undefined) this.learn(passwordsOfAnswer(schema, (JSON.parse(written.text) as { value: Json }).value))
    return this.#all.length === 0 ? written : { ...written, text: this.listInExit(written.text) }
  }

  listInWait(wait: WaitState): WaitState {
    return this.#all.length === 0 || wait.detail === null
      ? wait
      : { ...wait, detail: detailWithPasswords(wait.detail, this.#all) }
  }

  learn(passwords: Passwords): void {
    if (passwords.length > 0) this.#all = [...new Set([...this.#all, ...passwords])]
  }
}
