import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { Action, HumanTask, Poll, Sleep, WaitFor } from "../index.ts"

it("gives each built-in action its kind", () => {
  const kinds = [Sleep.action, WaitFor.action, HumanTask.action, Poll.exhausted].map(({ kind }) => kind)
  expect(kinds).toEqual(["timer", "signal", "question", "pollExhausted"])
})

it("takes any other action for the user's, whatever its name begins with", () => {
  const actions = [
    Action.make("system/reboot", { payload: {} }),
    Action.makeSystem("system/own", { payload: {} }),
    Action.make({ name: "system/sleep/longer", execute: Effect.void })
  ]
  expect(actions.map(({ kind }) => kind)).toEqual(["user", "user", "user"])
})
