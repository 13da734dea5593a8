/** Finds out, before a retry, which of the finished steps that a catch arm may have undone still stand. */
import type { RetryDoubt, RetryPreview } from "../../api/client.ts"
import type { Ask } from "./consent.ts"
import { misuse, Stop } from "./exit.ts"
import { type Lines, section } from "./output.ts"
import { table } from "./table.ts"

/** Each is the id of a doubt, or an action, which covers all its steps. */
export interface Answers {
  readonly stands: ReadonlyArray<string>
  readonly undone: ReadonlyArray<string>
}

/** Up to this many steps are asked about one by one. */
const few = 10

const isIn = (names: ReadonlyArray<string>) => (doubt: RetryDoubt) =>
  names.includes(doubt.id) || names.includes(doubt.action)

const actionsOf = (steps: ReadonlyArray<{ readonly action: string }>) =>
  [...new Set(steps.map(({ action }) => JSON.stringify(action)))].join(", ")

/** The ids of the steps that `--undone` names. A step's own id in `--stands` outranks its action here. */
export const undoneAmong = ({ doubts }: RetryPreview, { stands, undone }: Answers): ReadonlyArray<string> => {
  const both = undone.find((name) => stands.includes(name))
  if (both !== undefined) throw misuse(`"${both}" is given to both --stands and --undone.`)
  const stray = undone.find((name) => !doubts.some(isIn([name])))
  if (stray !== undefined) throw misuse(`The retry has no doubt about "${stray}". --dry-run lists those that it has.`)
  return doubts.filter((doubt) => isIn(undone)(doubt) && !stands.includes(doubt.id)).map(({ id }) => id)
}

export const describeDoubts = ({ doubts, recoveries }: RetryPreview): Lines =>
  section(
    `May have been undone by ${actionsOf(recoveries) || (doubts[0]?.undoSkipped ? "a person" : "a catch arm")}, and need --stands or --undone`,
    table(doubts.map(({ action, undone, id, seenAt }) => [action, undone ? "undone" : "", id, seenAt.node]))
  )

/** Adds the person's answer for the first doubt that has none. Gives nothing once all have one. */
export const answerNext = async (preview: RetryPreview, answers: Answers, ask: Ask | undefined) => {
  const open = preview.doubts.filter((doubt) => !doubt.undone && !isIn(answers.stands)(doubt))
  const [first] = open
  if (!first) return undefined
  const cause = first.undoSkipped
    ? "A person dealt with an undo by hand"
    : `${actionsOf(preview.recoveries)} ran after a failure`
  if (!ask || open.length > few) {
    const message = `Nothing was done. ${cause}, and may have undone ${actionsOf(open)}. Give each to --stands or --undone.`
    throw new Stop("unconfirmed", "doubt_unanswered", message)
  }
  const question = `${cause}. Does ${first.action} (${first.seenAt.node}) still stand? If not, it runs again.`
  const stands = await ask(question, "y/n")
  if (stands === undefined) throw new Stop("unconfirmed", "declined", "Nothing was done.")
  const side = stands ? "stands" : "undone"
  return { ...answers, [side]: [...answers[side], first.id] }
}
