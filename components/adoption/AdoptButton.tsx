import { GitCompareArrows } from "lucide-react"
import type { Run } from "../../lib/api/client.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { urls } from "../urls.ts"

export function AdoptButton({ run }: { run: Run }) {
  if (!run.quarantine?.causes.some(({ cause }) => cause === "plan_changed")) return null
  return (
    <ButtonLink variant="primary" icon={GitCompareArrows} href={urls.adopt(run.id)} prefetch={false}>
      Review the new plan
    </ButtonLink>
  )
}
