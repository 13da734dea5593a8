import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { flowOf, makeSteps } from "../../engine/test-support/steps.ts"
import { Node } from "../../plan/index.ts"
import { serveCommands } from "../test-support/shell.ts"
import { retryRun } from "./retry.ts"
import { showRun } from "./showRun.ts"

test("a retry waits to hear whether a booking stands, from a flag or at the terminal", async () => {
  const { step, layer, calls } = makeSteps()
  const [look, room, cancel, train] = [
    step("look"),
    step("room"),
    step("cancel"),
    step("train", {}, Effect.fail("full"))
  ]
  const arm = (error) => Node.andThen(cancel(), Node.fail(error))
  const trip = flowOf(() => look().pipe(Node.andThen(room()), Node.andThen(Node.catch(train(), { onFailure: arm }))))
  const { command, api, run, reaches } = await serveCommands({ flows: layer(trip) })
  let { id } = await run("flow", {}, "failed")
  const retry = (input, terminal) => command(retryRun, { id, from: "train", ...input }, terminal)
  const callsOf = async (input, terminal) => {
    calls.length = 0
    id = (await retry(input, terminal)).stdout.trim()
    await reaches(id, "failed")
    return [...calls]
  }

  const { state, from: node } = await retry({ dryRun: true, json: true }).then(({ stdout }) => JSON.parse(stdout))
  await expect(api.retry(id, { node, state })).rejects.toMatchObject({ status: 422, code: "doubt_unanswered" })
  expect((await retry({ dryRun: true })).stdout).toMatch(/undone by "cancel".*\n +look .*\n +room /)
  expect(await retry({ yes: true, stands: ["look"] })).toMatchObject({
    code: 8,
    stderr: expect.stringContaining('may have undone "room"')
  })
  expect((await retry({ yes: true, undone: ["rom"] })).code).toBe(2)
  expect((await retry({}, { typed: "y\n\ny\n" })).code).toBe(8)

  expect(await callsOf({ yes: true, stands: ["look", "room"] })).toEqual(["train", "cancel"])
  expect(await callsOf({ yes: true, undone: ["look", "room"] })).toEqual(["look", "room", "train", "cancel"])
  expect(await callsOf({}, { typed: "y\nn\ny\n" })).toEqual(["room", "train", "cancel"])
})

test("a retry begins at a step that is given by its name", async () => {
  const { step, layer, calls } = makeSteps()
  const look = step("look")
  const chain = Node.steps()
    .step("hotel", () => look(1))
    .step("train", () => look(2))
    .step("end", () => Node.fail("full"))
  const { command, run, reaches } = await serveCommands({ flows: layer(flowOf(() => chain.return(() => 1))) })
  const { id } = await run("flow", {}, "failed")
  expect((await command(showRun, { id })).stdout).toMatch(/hotel: look +done.*\n +train: look +done/)
  expect((await command(retryRun, { id, from: "train", dryRun: true })).stdout).toMatch(/Run again:?\n +train: look/)
  await reaches((await command(retryRun, { id, from: "train", yes: true })).stdout.trim(), "failed")
  expect(calls).toEqual(["look", "look", "look"])
})
