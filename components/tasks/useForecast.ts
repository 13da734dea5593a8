import { useQuery } from "@tanstack/react-query"
import type { Forecast, Json, Task } from "../../lib/api/client.ts"
import { queries } from "../data/queries.ts"
import { useSettled } from "../ui/useSettled.ts"

/**
 * What this answer leads to, or nothing while that is being worked out.
 * The query's key is the answer itself, so another answer's forecast cannot show.
 */
export const useForecast = (task: Task, answer: Json | undefined): Forecast | undefined => {
  const text = answer === undefined ? "" : JSON.stringify(answer)
  const isSettled = useSettled(text) === text
  const enabled = task.mayAnswer && answer !== undefined && isSettled
  const { data, error } = useQuery({ ...queries.forecast(task.id, text), enabled })
  return error ? { known: false, reason: error.message } : data
}
