import type { Overview } from "../../lib/api/client.ts"
import { Card } from "../ui/Card.tsx"
import { measures, stepLabel } from "./measures.ts"

const columns = measures.flatMap(({ series, format }) => series.map((one) => ({ ...one, format })))

/** All that the charts draw, as text, with the latest first. */
export function FiguresTable({ overview }: { overview: Overview }) {
  return (
    <Card>
      <table className="w-full table-fixed text-right text-xs tabular-nums max-sm:text-[0.625rem] [&_:is(th,td)]:px-1 [&_:is(th,td)]:py-1.5 sm:[&_:is(th,td)]:px-4">
        <caption className="sr-only">The figures behind the charts</caption>
        <thead className="text-muted">
          <tr className="*:font-medium">
            <th scope="col" className="w-1/4 text-left">
              From
            </th>
            {columns.map(({ field, label }) => (
              <th key={field} scope="col" className="wrap-anywhere">
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {overview.series.toReversed().map((point) => (
            <tr key={point.at} className="border-t">
              <th scope="row" className="text-left font-normal text-muted">
                {stepLabel(point.at)}
              </th>
              {columns.map(({ field, format }) => (
                <td key={field}>{point[field] === undefined ? "–" : format(point[field])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  )
}
