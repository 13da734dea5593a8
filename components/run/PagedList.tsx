import { ChevronLeft, ChevronRight } from "lucide-react"
import type { ReactNode } from "react"
import { Button } from "../ui/Button.tsx"
import { Scrollable } from "../ui/Scrollable.tsx"
import type { Pages } from "./usePages.ts"

interface Props {
  pages: Pages
  nextCursor: string | null
  /** Which part of the list is on show. */
  summary: string
  controls: ReactNode
  children: ReactNode
}

/** One page of a long list, which scrolls by itself so that the panel beside it stays in sight. */
export function PagedList({ pages, nextCursor, summary, controls, children }: Props) {
  const look = { variant: "ghost", size: "icon" } as const
  return (
    <>
      <div className="flex items-center gap-1 border-b p-2 pr-3">
        {(pages.index > 0 || nextCursor !== null) && (
          <>
            <Button
              {...look}
              icon={ChevronLeft}
              aria-label="Previous page"
              disabled={pages.index === 0}
              onClick={pages.back}
            />
            <Button
              {...look}
              icon={ChevronRight}
              aria-label="Next page"
              disabled={nextCursor === null}
              onClick={() => pages.forward(nextCursor!)}
            />
          </>
        )}
        <p aria-live="polite" className="mr-auto truncate pl-2 text-xs text-muted tabular-nums">
          {summary}
        </p>
        {controls}
      </div>
      <Scrollable
        key={pages.index}
        className="max-h-[62dvh] -outline-offset-2 lg:max-h-[max(30rem,calc(100dvh-19rem))]"
      >
        {children}
      </Scrollable>
    </>
  )
}
