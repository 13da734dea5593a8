/** Tallies as a chart shows them. */
import { percentile } from "../../store/listing/histogram.ts"
import { type Activity, addActivity, noActivity, type Tally, type Window } from "../../store/listing/tallies.ts"
import { present } from "../present.ts"

const show = ({ started, completed, failed, cancelled, durations }: Activity) =>
  present({
    started,
    completed,
    failed,
    cancelled,
    p50Ms: percentile(durations, 0.5),
    p95Ms: percentile(durations, 0.95)
  })

/** One flow's tallies as a point for every step of the window, and in all. */
export const showActivity = (tallies: ReadonlyArray<Tally>, { step, steps }: Window, from: number) => {
  const byTime = new Map(tallies.map((tally) => [tally.at, tally]))
  const times = Array.from({ length: steps }, (_, index) => from + index * step)
  return {
    totals: show(tallies.reduce<Activity>(addActivity, noActivity())),
    series: times.map((at) => ({ at, ...show(byTime.get(at) ?? noActivity()) }))
  }
}
