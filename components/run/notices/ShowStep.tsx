import type { Run } from "../../../lib/api/client.ts"
import { Button } from "../../ui/Button.tsx"
import { activeRound, useRunFocus } from "../useRunFocus.ts"

/** Shows a node of the round in hand, whichever view and round are on show. */
export function ShowStep({ run, node }: { run: Run; node: string | undefined }) {
  const { node: selected, showInGraph } = useRunFocus(run)
  if (node === undefined) return null
  const show = () => {
    if (node === selected) document.getElementById("step")?.focus()
    showInGraph(node, activeRound(run))
  }
  return <Button onClick={show}>Show the step</Button>
}
