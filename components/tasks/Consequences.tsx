import { useQuery } from "@tanstack/react-query"
import { clsx } from "clsx"
import { ArrowRight, CircleHelp, TriangleAlert } from "lucide-react"
import type { Forecast, Json } from "../../lib/api/client.ts"
import { queries } from "../data/queries.ts"
import { useSettled } from "../ui/useSettled.ts"
import { consequencesOf } from "./forecastWords.ts"

const icons = { plain: ArrowRight, irreversible: TriangleAlert, unknown: CircleHelp }

function Foreseen({ forecast }: { forecast: Forecast }) {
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

/** What this answer leads to. The query's key is the answer itself, so another answer's forecast cannot show. */
export function Consequences({ taskId, answer }: { taskId: string; answer: Json }) {
  const text = JSON.stringify(answer)
  const { data, error } = useQuery({ ...queries.forecast(taskId, text), enabled: useSettled(text) === text })
  if (error) return <Foreseen forecast={{ known: false, reason: error.message }} />
  return data ? <Foreseen forecast={data} /> : <p className="text-muted motion-safe:animate-pulse">Working it out…</p>
}
