import { LoaderCircle, RotateCw } from "lucide-react"
import { Button } from "../ui/Button.tsx"

/** Follows the rows of a page whose search has more runs to look through. */
export function SearchingOn({ error, onRetry }: { error: Error | null; onRetry: () => void }) {
  return (
    <output className="flex items-center justify-center gap-2 border-line p-4 text-muted not-first:border-t">
      {error ? (
        <>
          The search stopped short, so there may be more. {error.message}
          <Button icon={RotateCw} onClick={onRetry}>
            Try again
          </Button>
        </>
      ) : (
        <>
          <LoaderCircle className="size-3.5 motion-safe:animate-spin" />
          Looking through the remaining runs
        </>
      )}
    </output>
  )
}
