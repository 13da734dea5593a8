import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from "lucide-react"
import type { Run } from "../../lib/api/client.ts"
import { Button } from "../ui/Button.tsx"
import { useRunFocus } from "./useRunFocus.ts"

export function Rounds({ run }: { run: Run }) {
  const { round, showRound } = useRunFocus(run)
  const latest = run.rounds - 1
  const move = (label: string, icon: typeof ChevronLeft, to: number) => (
    <Button
      variant="ghost"
      size="icon"
      icon={icon}
      aria-label={label}
      title={label}
      disabled={to === round || to < 0 || to > latest}
      onClick={() => showRound(to)}
    />
  )
  if (latest === 0) return null
  return (
    <div className="flex items-center tabular-nums">
      {latest > 2 && move("First round", ChevronsLeft, 0)}
      {move("Previous round", ChevronLeft, round - 1)}
      <span className="px-1">
        Round {round + 1} of {run.rounds}
      </span>
      {move("Next round", ChevronRight, round + 1)}
      {latest > 2 && move("Latest round", ChevronsRight, latest)}
    </div>
  )
}
