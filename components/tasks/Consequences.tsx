import { clsx } from "clsx"
import { ArrowRight, CircleHelp, TriangleAlert } from "lucide-react"
import type { Forecast } from "../../lib/api/client.ts"
import { consequencesOf } from "./forecastWords.ts"

const icons = { plain: ArrowRight, irreversible: TriangleAlert, unknown: CircleHelp }

export function Consequences({ forecast }: { forecast: Forecast | undefined }) {
  if (!forecast) return <p className="text-muted motion-safe:animate-pulse">Working it out…</p>
  const { lines, closing } = consequencesOf(forecast)
  return (
    <>
      <ul className="space-y-1 empty:hidden">
        {lines.map(({ text, weight }, index) => {
          const Icon = icons[weight]
          return (
            <li key={index} className={clsx("flex gap-2", weight === "irreversible" && "font-medium text-waiting")}>
              <Icon className="mt-0.75 size-3.5 shrink-0" />
              {text}
            </li>
          )
        })}
      </ul>
      <p className="text-muted">{closing}</p>
    </>
  )
}
