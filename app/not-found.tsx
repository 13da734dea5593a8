import { Signpost } from "lucide-react"
import { ButtonLink } from "../components/ui/Button.tsx"
import { EmptyState } from "../components/ui/EmptyState.tsx"
import { urls } from "../components/urls.ts"

export default function NotFound() {
  return (
    <main className="grid min-h-dvh place-items-center">
      <h1 className="sr-only">Signalbox</h1>
      <EmptyState
        icon={Signpost}
        title="No such page"
        action={<ButtonLink href={urls.runs()}>Go to the runs</ButtonLink>}
      >
        Check the address for a slip.
      </EmptyState>
    </main>
  )
}
