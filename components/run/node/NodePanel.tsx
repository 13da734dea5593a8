import { useQuery } from "@tanstack/react-query"
import { Link2, X } from "lucide-react"
import { type KeyboardEvent, useEffect, useRef } from "react"
import type { NodeDetail, Run } from "../../../lib/api/client.ts"
import { Loaded } from "../../data/Loaded.tsx"
import { nodeTitle } from "../../graph/nodeLook.ts"
import { withStepNames } from "../../text/words.ts"
import { Button } from "../../ui/Button.tsx"
import { Section } from "../../ui/Card.tsx"
import { CopyButton } from "../../ui/CopyButton.tsx"
import { urls } from "../../urls.ts"
import { runQueries } from "../queries.ts"
import { nameOf } from "../useNames.ts"
import { useRunFocus } from "../useRunFocus.ts"
import { NodeBody } from "./NodeBody.tsx"

const titleOf = (node: NodeDetail) => {
  const isWholeItem = node.item?.node === node.id && node.action === undefined && node.kind !== "ForEach"
  return withStepNames(node.id, isWholeItem ? `Item ${node.item.index}` : nodeTitle(node, nameOf(node)))
}

function OpenPanel({ run, id }: { run: Run; id: string }) {
  const { round, closeNode } = useRunFocus(run)
  const node = useQuery(runQueries.node(run.id, round, id))
  const panel = useRef<HTMLDivElement>(null)
  const opener = useRef<Element>(null)

  // The panel takes the focus, since a whole graph may lie between a card and it in the tab order.
  useEffect(() => {
    opener.current ??= document.activeElement
    panel.current!.focus({ preventScroll: true })
  }, [])
  // On a phone it lies below the graph, out of sight.
  useEffect(() => {
    const { top } = panel.current!.getBoundingClientRect()
    if (!node.isPending && (top < 0 || top > innerHeight - 160)) panel.current!.scrollIntoView({ block: "start" })
  }, [node.isPending])

  const close = () => {
    if (opener.current instanceof HTMLElement) opener.current.focus()
    closeNode()
  }
  const onKeyDown = ({ key }: KeyboardEvent) => key === "Escape" && close()
  const link = () => new URL(urls.run(run.id, { node: id, round }), location.href).href
  const actions = (
    <div className="flex">
      <CopyButton label="Copy a link to the step" icon={Link2} text={link} />
      <Button variant="ghost" size="icon" icon={X} aria-label="Close the step" title="Close (Esc)" onClick={close} />
    </div>
  )
  return (
    // oxlint-disable-next-line jsx-a11y/no-static-element-interactions -- Escape is a shortcut for the close button.
    <div
      id="step"
      ref={panel}
      tabIndex={-1}
      onKeyDown={onKeyDown}
      className="rounded-lg ring-2 ring-accent/30 outline-none"
    >
      <Section title={node.data ? titleOf(node.data) : "Step"} aside={actions}>
        <Loaded query={node} what="the step" notFound={<p className="text-muted">This round has no such step.</p>}>
          {(detail) => <NodeBody run={run} node={detail} />}
        </Loaded>
      </Section>
    </div>
  )
}

export function NodePanel({ run }: { run: Run }) {
  const { node, round } = useRunFocus(run)
  return node !== null && <OpenPanel key={`${round} ${node}`} run={run} id={node} />
}
