import { RotateCcw } from "lucide-react"
import { useState } from "react"
import type { NodeDetail, Place, Run } from "../../lib/api/client.ts"
import { useMay } from "../data/useMay.ts"
import { useRunFocus } from "../run/useRunFocus.ts"
import { Button } from "../ui/Button.tsx"
import { RetryDialog } from "./RetryDialog.tsx"

/** The dialog stays open if someone else retries the run meanwhile, so that it can say so. */
export function RetryButton({ run, place, label }: { run: Run; place: Place; label: string }) {
  const [isOpen, setOpen] = useState(false)
  const { operate } = useMay()
  const { node } = place
  if (node === undefined) return null
  return (
    <>
      {operate && run.finishedAt !== undefined && !run.retriedAs && (
        <Button icon={RotateCcw} className="mr-2 last:mr-0" onClick={() => setOpen(true)}>
          {label}
        </Button>
      )}
      {isOpen && <RetryDialog run={run} place={{ ...place, node }} onClose={() => setOpen(false)} />}
    </>
  )
}

export function RetryFromStep({ run, node }: { run: Run; node: NodeDetail }) {
  const { round } = useRunFocus(run)
  const isFailure = run.failure?.node === node.id && run.failure.round === round
  if (node.inUndo) return null
  if (node.kind !== "ActionCall" && node.mode !== "child" && !isFailure) return null
  return <RetryButton run={run} place={{ round, node: node.id, action: node.action }} label="Retry from here" />
}
