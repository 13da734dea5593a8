/** What an adoption would do, in words and in marks on the two graphs. */
import { CircleCheck, CircleDashed, CircleHelp, CircleMinus, CirclePlus, Clock, RotateCw, Scale } from "lucide-react"
import type { AdoptionPreview, GraphNode, MappedStep } from "../../lib/api/client.ts"
import { isIrreversible, nodeTitle } from "../graph/nodeLook.ts"
import { named, quoted, tallyApart } from "../run/preview/words.ts"
import { count, figure, humanize, withStepNames } from "../text/words.ts"
import type { Look } from "../ui/Badge.tsx"

const fates: Record<MappedStep["fate"], Look> = {
  kept: { label: "Kept", icon: CircleCheck, tone: "good" },
  unchecked: { label: "Kept if it fits", icon: Scale, tone: "waiting" },
  undecided: { label: "Your choice", icon: CircleHelp, tone: "held" },
  left: { label: "Left behind", icon: CircleMinus, tone: "bad" }
}
const goesOn: Look = { label: "Goes on", icon: Clock, tone: "good" }
const added: Look = { label: "New", icon: CirclePlus, tone: "active" }
const removed: Look = { label: "Removed", icon: CircleMinus, tone: "bad" }
const again: Look = { label: "Runs again", icon: RotateCw, tone: "bad" }
const passed: Look = { label: "Does not run", icon: CircleDashed, tone: "neutral" }
const ahead: Look = { label: "Still to run", icon: CircleDashed, tone: "neutral" }

const askedOtherwise: Look = { label: "Reworded", icon: CircleHelp, tone: "held" }

export const fateLook = ({ fate, state, answered, reworded }: MappedStep): Look => {
  if (reworded) return askedOtherwise
  return fate === "kept" && state === "open" && !answered ? goesOn : fates[fate]
}

export const isPlain = ({ fate, candidates, needsConsent, loop }: MappedStep) =>
  fate === "kept" && !loop && candidates.length === 0 && !needsConsent

export const stepTitle = ({ action, kind, name, from }: MappedStep) =>
  withStepNames(
    from,
    nodeTitle({ id: "", state: "pending", kind, action, mode: kind === "child" ? "child" : undefined }, name)
  )

const reasons: Record<NonNullable<MappedStep["because"]>, string> = {
  removed: "The new plan has no such step with this input.",
  input_changed: "The new plan gives this step another input.",
  not_reached: "The new plan takes a way that does not lead to it.",
  result_unfit: "Its result no longer fits the step’s schema.",
  declaration_changed: "It had not finished, and its version or tier has changed.",
  withdrawn: "It was cut short earlier, and cannot be taken up again.",
  chosen: "You chose to leave it."
}

const whatIsLost = ({ kind, state, taskId, answered }: MappedStep) => {
  if (answered) return "Its answer is not used."
  if (state !== "open") return "Its result is not used, and nothing is undone."
  if (kind === "child") return "The child run is cancelled."
  return taskId ? "The question is withdrawn." : "It is given up."
}

const names = (actions: ReadonlyArray<string>) => named(actions.map(quoted))

const explainLoop = ({ finished, open, unbegun, gained, lost, leftInOpenItems }: NonNullable<MappedStep["loop"]>) => {
  const stillRun = open + unbegun > 0
  return [
    tallyApart("item", [
      [
        finished,
        "has finished, keeps its result and runs nothing more",
        "have finished, keep their results and run nothing more"
      ],
      [
        open,
        "is open, keeps the steps it has done and goes on by the new plan",
        "are open, keep the steps they have done and go on by the new plan"
      ],
      [unbegun, "has not begun and follows the new plan", "have not begun and follow the new plan"]
    ]),
    gained.length > 0 &&
      `The loop gains ${names(gained)}, which ${stillRun ? "finished items go without" : "no item runs"}.`,
    lost.length > 0 && `It loses ${names(lost)}, and nothing is undone.`,
    leftInOpenItems.length > 0 &&
      `An open item has begun ${names(leftInOpenItems)}, which cannot be undone and is left behind.`
  ]
    .filter(Boolean)
    .join(" ")
}

export const explain = (step: MappedStep): string => {
  const { fate, state, because, from, taskId, answered, repeatedBy } = step
  if (fate === "undecided") return "Its action and input do not tell which step of the new plan it is."
  if (step.loop && fate === "left") {
    const why = because === "input_changed" ? "The new plan gives this loop another list." : reasons[because!]
    return `${why} Its ${count(step.loop.finished, "finished item")} will not count, and its open ones are given up.`
  }
  if (step.loop) {
    const unchecked =
      "Its list now depends on a step that has yet to run. If that makes it differ, the run is held again. "
    return (fate === "unchecked" ? unchecked : "") + explainLoop(step.loop)
  }
  if (step.reworded) {
    return from
      ? "It was answered, but the new plan words the question otherwise."
      : "It was answered in another round or run, so it cannot be asked again here. Keep the answer, or cancel the run."
  }
  if (fate !== "left" && repeatedBy.length > 0) return "The new plan adds a step that may repeat what it did inside."
  if (fate === "unchecked" && taskId) {
    return `The new plan words it from a step that has yet to run. ${answered ? "If that changes the wording, the run is held again." : "It keeps its link, and will show that wording."}`
  }
  if (fate === "unchecked") {
    return "Its input now depends on a step that has yet to run. If that makes it differ, the run is held again."
  }
  if (fate === "left") {
    const repeat = repeatedBy.length > 0 ? " The new plan may run this action again." : ""
    const reason = taskId && because === "input_changed" ? "The new plan may ask something else." : reasons[because!]
    return `${from ? `${reason} ${whatIsLost(step)}` : "An earlier adoption left it behind."}${repeat}`
  }
  if (taskId) return answered ? "Its answer stands." : "The question stays open, at the same link."
  if (state === "open") return "It goes on from where it was."
  return state === "failed" ? "Its failure stands." : "Its result stands."
}

export const summarise = ({ steps, toRun, added: isNew, current }: AdoptionPreview): string => {
  const having = (...some: Array<MappedStep["fate"]>) => steps.filter(({ fate }) => some.includes(fate)).length
  const left = steps.filter(({ fate, from }) => fate === "left" && from !== undefined).length
  const repeats = steps.filter(({ needsConsent, repeatedBy }) => needsConsent && repeatedBy.length > 0).length
  const answers = steps.flatMap(({ reworded = [] }) => reworded).length
  const [runs, fresh] = [new Set(toRun), new Set(isNew)]
  const news = current.nodes.filter(({ id }) => runs.has(id) && fresh.has(id))
  const grave = news.filter(isIrreversible).length
  return [
    `The run keeps ${count(having("kept", "unchecked"), "step")}`,
    left > 0
      ? ` and leaves ${figure(left)} behind.`
      : having("undecided") + repeats > 0
        ? "."
        : ", and repeats nothing.",
    repeats > 0 && ` It may repeat ${count(repeats, "step")} that cannot be undone.`,
    answers > 0 && ` It would rest on ${count(answers, "answer")} to a question that is now worded otherwise.`,
    having("undecided") > 0 && ` You have to place ${count(having("undecided"), "step")}.`,
    news.length > 0 && ` The new plan adds ${count(news.length, "step")} to run`,
    news.length > 0 && (grave > 0 ? `, of which ${figure(grave)} cannot be undone.` : ".")
  ]
    .filter(Boolean)
    .join("")
}

/** Tells a node from the others that call the same action: by its place among them, and the members that it is in. */
export const placeNames = (nodes: ReadonlyArray<GraphNode>) => {
  const byId = new Map(nodes.map((node) => [node.id, node]))
  const counts = new Map<string | undefined, number>()
  const numbers = new Map(
    nodes.map(({ id, action }) => [id, counts.set(action, (counts.get(action) ?? 0) + 1).get(action)!])
  )
  return {
    numberOf: (id: string) => numbers.get(id)!,
    nameOf: (id: string) => {
      const node = byId.get(id)!
      const members: Array<string> = []
      for (let at: GraphNode | undefined = node; at && members.length < 3; at = byId.get(at.parent ?? "")) {
        if (at.name !== undefined) members.unshift(humanize(at.name))
      }
      return `${nodeTitle(node)} no. ${numbers.get(id)}${members.length > 0 ? `, in ${members.join(" › ")}` : ""}`
    }
  }
}

/** Only what is drawn as a card gets a mark: calls, and the parts that were added or removed. */
export const marksOf = ({ current, steps, ...preview }: AdoptionPreview) => {
  const { numberOf } = placeNames(current.nodes)
  const each = (ids: ReadonlyArray<string>, look: Look) => ids.map((id) => [id, look] as const)
  const calls = current.nodes.filter(({ kind, mode }) => kind === "ActionCall" || mode === "child").map(({ id }) => id)
  const undecided = steps.filter(({ fate }) => fate === "undecided")
  const isNew = new Set(preview.added)
  const actionAt = new Map(current.nodes.map(({ id, action }) => [id, action]))
  return {
    recorded: new Map([
      ...each(preview.removed, removed),
      ...steps.flatMap((step) => (step.from ? [[step.from, fateLook(step)] as const] : []))
    ]),
    current: new Map([
      ...each(preview.added, added),
      ...each(calls, passed),
      ...preview.toRun.map((id) => [id, isNew.has(id) ? added : ahead] as const),
      ...each(
        steps.flatMap(({ repeatedBy, action }) => repeatedBy.filter((id) => actionAt.get(id) === action)),
        again
      ),
      ...steps.flatMap((step) => (step.to ? [[step.to, fateLook(step)] as const] : [])),
      ...undecided.flatMap(({ candidates }) =>
        candidates.map((id) => [id, { ...fates.undecided, label: `No. ${numberOf(id)}` }] as const)
      )
    ])
  }
}
