import { expect, test } from "vitest"
import { actionName, humanize } from "./words.ts"

test.each([
  ["orderId", "Order ID"],
  ["place-hold", "Place hold"],
  ["größeÄndern", "Größe ändern"],
  ["_", '"_"']
])("%s reads as %s", (name, words) => expect(humanize(name)).toBe(words))

test("an action is named without its namespace, and a system action in plain words", () => {
  expect(["payments/ChargeCard", "system/human-task"].map(actionName)).toEqual(["Charge card", "Ask a person"])
})
