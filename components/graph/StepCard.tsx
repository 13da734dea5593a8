import { clsx } from "clsx"
import { ArrowUpRight, MessageCircleQuestion, Radio, TriangleAlert } from "lucide-react"
import Link from "next/link"
import { use } from "react"
import { figure, withStepNames } from "../text/words.ts"
import { toneBorder, toneFill, toneText } from "../ui/tone.ts"
import { urls } from "../urls.ts"
import { GraphActions } from "./GraphActions.ts"
import { hasBegun } from "./layout.ts"
import { isIrreversible, isQuestion, lookOf, type MarkedNode, nodeTitle } from "./nodeLook.ts"
import { usePanOnFocus } from "./usePanOnFocus.ts"

export function StepCard({ node }: { node: MarkedNode }) {
  const { selected, select, notes, names } = use(GraphActions)
  const { label, icon: Icon, tone, spins } = lookOf(node)
  const isSkipped = node.state === "skipped" && !node.mark
  const isFilled = node.mark
    ? tone !== "good" && tone !== "neutral"
    : hasBegun(node.state) && tone !== "good" && tone !== "neutral"
  const name = names?.get(node.id)
  const title = nodeTitle(node, name)
  const Kind = isQuestion(node) ? MessageCircleQuestion : Radio
  const status = node.itemsHere === undefined ? label : `${figure(node.itemsHere)} ${label.toLowerCase()}`
  const onFocus = usePanOnFocus()
  return (
    <>
      <button
        type="button"
        onFocus={onFocus}
        title={withStepNames(node.id, title)}
        aria-pressed={selected === node.id}
        onClick={() => select(node.id)}
        className={clsx(
          "pointer-events-auto flex size-full items-center gap-2.5 rounded-lg border px-3 text-left",
          "hover:border-accent aria-pressed:border-accent aria-pressed:ring-2 aria-pressed:ring-accent/40",
          node.childId && "pr-9",
          isSkipped && "border-dashed border-line-strong bg-canvas text-muted",
          !isSkipped && !isFilled && "border-line-strong bg-surface shadow-xs",
          isFilled && [toneBorder[tone], toneFill[tone], "shadow-sm"]
        )}
      >
        <Icon className={clsx("size-4.5 shrink-0", toneText[tone], spins && "motion-safe:animate-spin")} />
        <span className="min-w-0 flex-1">
          <span className="flex items-center justify-between gap-2 font-medium">
            <span className="truncate">{title}</span>
            {name !== undefined && (
              <>
                <Kind className="size-3.5 shrink-0 text-muted" />
                <span className="sr-only">{nodeTitle(node)}</span>
              </>
            )}
          </span>
          <span className="flex items-center justify-between gap-2 text-xs">
            <span className={clsx("truncate", tone === "good" ? "text-muted" : toneText[tone])}>
              {node.mark ? label : (notes.get(node.id) ?? status)}
            </span>
            {isIrreversible(node) && (
              <span className={clsx("flex shrink-0 items-center gap-1", !isSkipped && "text-waiting")}>
                <TriangleAlert className="size-3" />
                Irreversible
              </span>
            )}
          </span>
        </span>
      </button>
      {node.childId && (
        <Link
          href={urls.run(node.childId)}
          prefetch={false}
          onFocus={onFocus}
          aria-label={`Open ${title}`}
          title="Open the child run"
          className="pointer-events-auto absolute top-3 right-1.5 grid size-7 place-items-center rounded-md text-accent hover:bg-sunken"
        >
          <ArrowUpRight className="size-4" />
        </Link>
      )}
    </>
  )
}
