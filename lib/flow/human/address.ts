/** Tells the questions of one name apart. Each has an address, which its waits and its clock are named after. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { idempotencyKey } from "../Action/allocate.ts"
import { make as makeDeferred } from "../deferred/model.ts"
import { awaitDeferred, settle } from "../deferred/wait.ts"

/** The first question of a name has the name itself for its address. */
export const nthAddress = (name: string, occurrence: number): string =>
  occurrence === 1 ? name : `${name}~${occurrence}`

/** Whether the questions in a node of a plan never share an answer with those outside it. */
export const asksForItself = ({ role }: { readonly role?: string | undefined }): boolean =>
  role === "body" || role === "step"

/** The address that the runtime has given the question whose step is running. */
export const GivenAddress = Context.Reference<string | undefined>("signalbox/HumanTask/GivenAddress", {
  defaultValue: () => undefined
})

/** On a runtime that gives no address, a call takes the first that no other call has claimed. */
const claimAddress = Effect.fnUntraced(function* (name: string) {
  const claimant = yield* idempotencyKey("system/human-task/address")
  for (let occurrence = 1; ; occurrence++) {
    const address = nthAddress(name, occurrence)
    const claim = makeDeferred(`QuestionAddress/${address}`, { success: Schema.String })
    yield* settle(claim, Exit.succeed(claimant))
    if ((yield* awaitDeferred(claim)) === claimant) return address
  }
})

export const ownAddress = Effect.fnUntraced(function* (name: string) {
  return (yield* GivenAddress) ?? (yield* claimAddress(name))
})
