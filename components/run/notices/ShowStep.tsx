import type { Run } from "../../../lib/api/client.ts"
import { Button } from "../../ui/Button.tsx"
import { useRunFocus } from "../useRunFocus.ts"

export function ShowStep({ run, node }: { run: Run; node: string | undefined }) {
  const { showCurrentNode } = useRunFocus(run)
  return node !== undefined && <Button onClick={() => showCurrentNode(node)}>Show the step</Button>
}
