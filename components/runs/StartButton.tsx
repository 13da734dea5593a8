import { Play } from "lucide-react"
import { useMay } from "../data/useMay.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { urls } from "../urls.ts"

/** Leads to the form of this flow, or else to the catalogue. */
export function StartButton({ flow }: { flow?: string | undefined }) {
  if (!useMay().operate) return null
  return (
    <ButtonLink variant="primary" icon={Play} href={flow ? urls.start(flow) : urls.flows()}>
      Start a run
    </ButtonLink>
  )
}
