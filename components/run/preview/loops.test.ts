import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { explain } from "../../adoption/words.ts"
import * as retryWords from "../../retry/words.ts"
import { remarksOf } from "./words.ts"
import { consequencesOf } from "../../tasks/forecastWords.ts"
import { proposalOf } from "../../../lib/cli/remote/resume.ts"
import { Action, Flow, HumanTask, Interpreter } from "../../../lib/flow/index.ts"
import { Node } from "../../../lib/plan/index.ts"
import { serve } from "../../../lib/api/test-support/serve.ts"

const payload = { n: Schema.Int }
const Pay = Action.make("pay", { payload, tier: "irreversible" })
const Note = Action.make("note", { payload })
const ask = () => HumanTask.action.call({ kind: "confirm", name: "go", prompt: "Go?" })

const version = (item) => {
  const body = () => Node.forEach([0, 1, 2, 3], item, { concurrency: 1 })
  const flow = Flow.make("flow", { payload: {}, success: Schema.Unknown, error: Schema.Unknown, body })
  return Layer.mergeAll(
    Interpreter.layer(flow),
    Pay.implement(async () => {}),
    Note.implement(async () => {})
  )
}

test("an operator reads of one loop with its counts, in each preview", async () => {
  const askAndPay = (n) => Node.andThen(ask(), Pay.call({ n }))
  const first = await serve({ flows: version(askAndPay) })
  const { id } = await first.run("flow", {}, "suspended")
  const nextTask = async (last) => {
    const find = async () => (await first.api.listTasks()).items.find((task) => task.id !== last)?.id
    await first.until(find, Boolean)
    await first.reaches(id, "suspended")
    return find()
  }
  let task = await nextTask()
  for (let answers = 0; answers < 2; answers++) {
    await first.api.answer(task, true)
    task = await nextTask(task)
  }
  const resume = await first.api.previewResume(id)
  const forecast = await first.api.forecast(task, true)
  await first.stop()
  const { api, reaches } = await serve({
    directory: first.directory,
    flows: version((n) => Node.andThen(askAndPay(n), Note.call({ n })))
  })
  const adoption = await api.previewAdoption(id)
  await api.interrupt(id)
  await reaches(id, "cancelled")
  const retry = await api.previewRetry(id, { node: "root.flow" })
  const again = await api.previewRetry(id, { node: "root.flow.each.0.then" })

  expect({
    resume: remarksOf(resume),
    inShell: proposalOf(resume, "Resume?").lines.filter((line) => line.includes("items left")),
    forecast: consequencesOf(forecast).lines.map(({ text }) => text),
    adoption: adoption.steps.map(explain),
    retry: retryWords.remarksOf(retry),
    consent: again.repeats.map(retryWords.consentWords)
  }).toMatchInlineSnapshot(`
    {
      "adoption": [
        "2 items have finished, keep their results and run nothing more. 1 item is open, keeps the steps it has done and goes on by the new plan. 1 item has not begun and follows the new plan. The loop gains “Note”, which finished items go without.",
      ],
      "consent": [
        "Let “Pay” run again in item 0",
      ],
      "forecast": [
        "Pay, which cannot be undone",
        "Ask another question (for another item)",
      ],
      "inShell": [
        "  for each item  2 of 4 items left  system/human-task, pay (cannot be undone)",
      ],
      "resume": [
        "The loop has 2 of 4 items left. Its items use “Ask a person” and “Pay” (cannot be undone).",
      ],
      "retry": [
        "The loop goes on. 2 items have finished, and are not repeated. 1 item goes on from where it stopped. 1 item had not begun. The items that are left have steps that cannot be undone.",
      ],
    }
  `)
})
