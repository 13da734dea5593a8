import { useQuery } from "@tanstack/react-query"
import { ChartGantt } from "lucide-react"
import { useState } from "react"
import type { Run, Span } from "../../../lib/api/client.ts"
import { stepKindOf } from "../../../lib/plan/stepKind.ts"
import { stepPathOf } from "../../../lib/plan/stepNames.ts"
import { Loaded } from "../../data/Loaded.tsx"
import { moment } from "../../text/time.ts"
import { sentence } from "../../text/words.ts"
import { EmptyState } from "../../ui/EmptyState.tsx"
import { Switch } from "../../ui/Switch.tsx"
import { useNow } from "../../ui/useNow.ts"
import { PagedList } from "../PagedList.tsx"
import { runQueries } from "../queries.ts"
import { usePages } from "../usePages.ts"
import { useRunFocus } from "../useRunFocus.ts"
import { Axis, Gridlines } from "./Axis.tsx"
import { scaleOf } from "./scale.ts"
import { endOf, SpanRow } from "./SpanRow.tsx"

const limit = 100

/** Timers, questions and signals are stored as steps too. Their waits show them better, unless they fail. */
const isBookkeeping = ({ kind, state, subject }: Span) =>
  kind === "attempt" && state !== "failed" && stepKindOf(subject) !== "user"

const headingOf = ({ rounds }: Run, span: Span | undefined) => {
  if (span?.inUndo) return rounds > 1 ? `Undoing round ${span.round + 1}` : "Undoing"
  return span && rounds > 1 ? `Round ${span.round + 1}` : undefined
}

function Waterfall({ run, spans, linear }: { run: Run; spans: ReadonlyArray<Span>; linear: boolean }) {
  const { node, round, showNode } = useRunFocus(run)
  const now = useNow()
  const scale = scaleOf(
    spans.flatMap((span) => [span.startedAt, endOf(span, now)]),
    linear
  )
  return (
    <>
      <Axis scale={scale} />
      <div className="relative">
        <Gridlines scale={scale} />
        <ol aria-label="Attempts and waits" className="relative py-1.5">
          {spans.map((span, index) => (
            <li key={span.id}>
              {headingOf(run, span) !== headingOf(run, spans[index - 1]) && (
                <p className="px-4 pt-1.5 text-xs/6 font-medium text-muted">{headingOf(run, span)}</p>
              )}
              <SpanRow
                {...{ span, scale, now }}
                selected={span.node === node && span.round === round}
                onSelect={showNode}
              />
            </li>
          ))}
        </ol>
      </div>
      <p className="border-t px-4 py-2 text-xs/5 text-muted">
        The axis starts on {moment(scale.origin)}.{" "}
        {!linear && `Long stretches are drawn shorter${scale.squeezed.length > 0 ? ", the hatched ones by far" : ""}.`}
      </p>
    </>
  )
}

function Spans({ run, of }: { run: Run; of?: { item: string; round: number } }) {
  const [linear, setLinear] = useState(false)
  const pages = usePages()
  const controls = <Switch label="True scale" checked={linear} onChange={setLinear} />
  return (
    <Loaded query={useQuery(runQueries.timeline(run.id, { limit, ...of, ...pages.query }))} what="the timeline">
      {({ items, nextCursor, total, itemsLeftOut }) => {
        const spans = items.filter((span) => !isBookkeeping(span))
        const pageCount = Math.ceil(total / limit)
        const whole = of
          ? sentence(stepPathOf(of.item)!)
          : itemsLeftOut
            ? "Open an item of a loop to time its steps"
            : "Every attempt and wait"
        const summary = pageCount > 1 ? `Page ${pages.index + 1} of ${pageCount.toLocaleString("en")}` : whole
        return (
          <PagedList {...{ pages, nextCursor, summary, controls }}>
            {spans.length > 0 ? (
              <Waterfall run={run} spans={spans} linear={linear} />
            ) : (
              <EmptyState icon={ChartGantt} title="Nothing to time">
                Steps and waits appear here once they begin.
              </EmptyState>
            )}
          </PagedList>
        )
      }}
    </Loaded>
  )
}

/** The whole run. If its loops are too long to show their items, the item that is selected is shown alone. */
export function Timeline({ run }: { run: Run }) {
  const { item, round } = useRunFocus(run)
  const { data } = useQuery(runQueries.timeline(run.id, { limit }))
  return data?.itemsLeftOut && item !== undefined ? (
    <Spans key={item} run={run} of={{ item, round }} />
  ) : (
    <Spans run={run} />
  )
}
