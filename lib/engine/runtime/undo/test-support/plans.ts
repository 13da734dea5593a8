/** Parts of the plans that the tests of undos share. */
import { WaitFor } from "../../../../flow/index.ts"
import { Node } from "../../../../plan/index.ts"
import type { makeSteps } from "../../../test-support/steps.ts"
import { operator } from "../../../test-support/world.ts"

export const irreversible = { tier: "irreversible" } as const
export const soldOut = Node.fail("sold out")
export const untilSignal = WaitFor.action.call({ name: "go" })
export const byHand = { ...operator, reason: "Cancelled it by phone" }

export const inOrder = (...nodes: ReadonlyArray<Node.Any>): Node.Any =>
  nodes.reduce((before, next) => Node.andThen(before, next))

/** An irreversible step, with one named "undo ..." that is given its result. */
export const undoable = (step: ReturnType<typeof makeSteps>["step"], name: string) => {
  const [act, undo] = [step(name, irreversible), step(`undo ${name}`, irreversible)]
  return (input?: unknown) => Node.undo(act(input), (result) => undo(result))
}
