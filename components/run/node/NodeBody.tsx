import { ArrowRight, ArrowUpRight } from "lucide-react"
import type { NodeDetail, NodeState, NodeStep, Run } from "../../../lib/api/client.ts"
import { stepKindOf } from "../../../lib/plan/stepKind.ts"
import { lookOf, tierMeanings } from "../../graph/nodeLook.ts"
import { unusedUndo } from "../../graph/undoLooks.ts"
import { Origin } from "../../retry/Links.tsx"
import { count } from "../../text/words.ts"
import { Badge } from "../../ui/Badge.tsx"
import { Button, ButtonLink } from "../../ui/Button.tsx"
import { Codes } from "../../ui/Facts.tsx"
import { urls } from "../../urls.ts"
import { forStep } from "../commands/recoveries.tsx"
import { ItemHeading } from "../loop/ItemHeading.tsx"
import { LoopItems } from "../loop/LoopItems.tsx"
import { activeRound, useRunFocus } from "../useRunFocus.ts"
import { StepDetail } from "./StepDetail.tsx"
import { useWholeSteps } from "./useWholeSteps.ts"

/** The library records its own notes, such as the time, as steps nested in a timer or a question. */
const isBookkeeping = ({ parent, action }: NodeStep) => parent !== undefined && stepKindOf(action) !== "user"

const stateMeanings: Partial<Record<NodeState, string>> = {
  replayed: "Its result was read from the record, so it did not run again.",
  unknown: "It did not finish, and may or may not have taken effect."
}

/** A run lists only its first waits, and an item's may come after those. */
const withWaitsOf = (run: Run, { item }: NodeDetail): Run =>
  item ? { ...run, waits: [...item.waits, ...run.waits] } : run

export function NodeBody({ run: listed, node }: { run: Run; node: NodeDetail }) {
  const run = withWaitsOf(listed, node)
  const loop = node.templateOf ?? (node.kind === "ForEach" ? node.id : undefined)
  const { round, showRound } = useRunFocus(run)
  const steps = useWholeSteps(run.id, round, node)
  const { stepCount, declaredAt, childId, tier } = node
  const taskId = round === activeRound(run) ? run.waits.find((wait) => wait.node === node.id)?.taskId : undefined
  const hasHandedOff = node.mode === "handoff" && lookOf(node).tone === "good" && round < run.rounds - 1
  const isUnusedUndo = node.inUndo && (node.state === "pending" || node.state === "skipped") && steps.length === 0
  const meaning = isUnusedUndo
    ? "It is part of an undo, which runs only if its step has succeeded and the run then fails or is cancelled."
    : node.keptFrom === undefined && stateMeanings[node.state]
  const codes = {
    Calls: node.action,
    Tier: tier,
    Source: declaredAt && `${declaredAt.path}:${declaredAt.line}`,
    "Step key": steps[0]?.key,
    Node: node.id
  }
  return (
    <>
      {node.item && <ItemHeading run={run} node={node.id} item={node.item} />}
      <p className="flex items-center gap-2 text-muted">
        <Badge {...(isUnusedUndo ? unusedUndo : lookOf(node))} />
        {tier && stepKindOf(node.action) === "user" && tierMeanings[tier]}
      </p>
      {meaning && <p className="text-muted">{meaning}</p>}
      <Origin run={run} node={node} />
      {node.templateOf && <p className="text-muted">Each item has a copy of this step. Choose one to see it.</p>}
      {loop && <LoopItems run={run} loop={loop} step={node.templateOf ? node : undefined} />}
      {Object.entries(node.templateOf ? {} : forStep).map(([name, Recovery]) => (
        <Recovery key={name} run={run} node={node} />
      ))}
      {childId && (
        <ButtonLink href={urls.run(childId)} icon={ArrowUpRight}>
          Open the child run
        </ButtonLink>
      )}
      {taskId && (
        <ButtonLink href={urls.task(taskId)} icon={ArrowUpRight}>
          Open the question
        </ButtonLink>
      )}
      {hasHandedOff && (
        <Button icon={ArrowRight} onClick={() => showRound(round + 1)}>
          Go to round {round + 2}
        </Button>
      )}
      {steps
        .filter((step) => !isBookkeeping(step))
        .map((step) => (
          <StepDetail key={step.key} step={step} named={step.action !== node.action} live={node.state === "waiting"} />
        ))}
      {stepCount > steps.length && <p className="text-muted">And {count(stepCount - steps.length, "more step")}.</p>}
      <div className="border-t pt-3">
        <Codes codes={codes} />
      </div>
    </>
  )
}
