/** A person who reads questions and answers them, perhaps from a page that has been open since before a deploy. */
import * as Effect from "effect/Effect"
import { revisionOf } from "../../../flow/human/wording.ts"
import type { Question, WaitDetail } from "../../../store/entries.ts"
import type { Control } from "../../test-support/control.ts"
import type { Random } from "./scenario.ts"
import type { Witness } from "./Witness.ts"

export class Approver {
  reads = 0
  /** The questions as they were when they were opened, by wait. */
  readonly #pages = new Map<number, Question>()
  readonly #answeredOnce = new Set<number>()

  constructor(
    readonly witness: Witness,
    readonly random: Random
  ) {}

  hasOpen(waitId: number): boolean {
    return this.#pages.has(waitId)
  }

  read(control: Control, waitId: number): Effect.Effect<Question> {
    return Effect.gen({ self: this }, function* () {
      yield* control.refreshQuestion(waitId)
      const wait = yield* Effect.promise(() => this.witness.client.wait.findUniqueOrThrow({ where: { id: waitId } }))
      const { question } = JSON.parse(wait.detail!) as WaitDetail
      this.reads++
      this.#pages.set(waitId, question!)
      return question!
    })
  }

  /** Some programs do not say which wording they have read, until they have been refused once. */
  answer(control: Control, waitId: number, value: string): Effect.Effect<void, unknown> {
    const page = this.#pages.get(waitId)
    const namesNoRevision = page !== undefined && this.random(2) === 0 && !this.#answeredOnce.has(waitId)
    return Effect.flatMap(page ? Effect.succeed(page) : this.read(control, waitId), (question) => {
      this.#pages.delete(waitId)
      this.#answeredOnce.add(waitId)
      this.witness.shown.set(value, question.prompt)
      const revision = namesNoRevision ? undefined : revisionOf(question)
      return control.answer(waitId, value, { actor: "operator", revision })
    })
  }
}
