import type { Run } from "../../../lib/api/client.ts"
import { Button } from "../../ui/Button.tsx"
import { useRunFocus } from "../useRunFocus.ts"

/** Shows a node of the latest round, whichever view and round are on show. */
export function ShowStep({ run, node }: { run: Run; node: string | undefined }) {
  const { showInGraph } = useRunFocus(run)
  return node !== undefined && <Button onClick={() => showInGraph(node, run.rounds - 1)}>Show the step</Button>
}
