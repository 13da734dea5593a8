import { useQuery } from "@tanstack/react-query"
import { X } from "lucide-react"
import { useEffect, useRef } from "react"
import type { NodeDetail, NodeStep, Run } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { nodeLooks, nodeTitle, tierMeanings } from "../graph/nodeLook.ts"
import { count } from "../text/words.ts"
import { Badge } from "../ui/Badge.tsx"
import { Button } from "../ui/Button.tsx"
import { Section } from "../ui/Card.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Fact, Facts } from "../ui/Facts.tsx"
import { StepDetail } from "./StepDetail.tsx"
import { useRunFocus } from "./useRunFocus.ts"

/** The library records its own notes, such as the time, as steps nested in a timer or a question. */
const isBookkeeping = ({ parent, action }: NodeStep) => parent !== undefined && action.startsWith("system/")

function NodeBody({ node }: { node: NodeDetail }) {
  const { steps, stepCount, declaredAt } = node
  const codes = {
    Calls: node.action,
    Tier: node.tier,
    Node: node.id,
    "Step key": steps[0]?.key,
    Source: declaredAt && `${declaredAt.path}:${declaredAt.line}`
  }
  return (
    <>
      <p className="flex items-center gap-2 text-muted">
        <Badge {...nodeLooks[node.state]} />
        {node.tier && !node.action?.startsWith("system/") && tierMeanings[node.tier]}
      </p>
      {steps
        .filter((step) => !isBookkeeping(step))
        .map((step) => (
          <StepDetail key={step.key} step={step} named={step.action !== node.action} />
        ))}
      {stepCount > steps.length && <p className="text-muted">And {count(stepCount - steps.length, "more step")}.</p>}
      <Disclosure label="Codes">
        <Facts>
          {Object.entries(codes).map(
            ([label, code]) =>
              code && (
                <Fact key={label} label={label} code>
                  {code}
                </Fact>
              )
          )}
        </Facts>
      </Disclosure>
    </>
  )
}

function OpenPanel({ run, id }: { run: Run; id: string }) {
  const { round, showNode } = useRunFocus(run)
  const node = useQuery(queries.node(run.id, round, id))
  const panel = useRef<HTMLDivElement>(null)
  // On a phone the panel lies below the graph, out of sight.
  useEffect(() => {
    panel.current?.scrollIntoView({ block: "nearest" })
  }, [])
  const close = (
    <Button variant="ghost" size="icon" icon={X} aria-label="Close the step" onClick={() => showNode(null)} />
  )
  return (
    <div ref={panel} className="scroll-mb-4 rounded-lg ring-2 ring-accent/30">
      <Section title={node.data ? nodeTitle(node.data) : "Step"} aside={close}>
        <Loaded query={node} what="the step">
          {(detail) => <NodeBody node={detail} />}
        </Loaded>
      </Section>
    </div>
  )
}

export function NodePanel({ run }: { run: Run }) {
  const { node } = useRunFocus(run)
  return node !== null && <OpenPanel key={node} run={run} id={node} />
}
