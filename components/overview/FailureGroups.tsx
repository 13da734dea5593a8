import Link from "next/link"
import { useState } from "react"
import type { FailureGroup } from "../../lib/api/client.ts"
import { faultLabel } from "../runs/status.ts"
import { count } from "../text/words.ts"
import { Button } from "../ui/Button.tsx"
import { Section } from "../ui/Card.tsx"
import { Ago } from "../ui/Time.tsx"
import { urls } from "../urls.ts"

const shownAtFirst = 6

function Group({ group, largest }: { group: FailureGroup; largest: number }) {
  return (
    <li>
      <Link
        href={urls.runs(group.filter)}
        prefetch={false}
        data-row
        className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 rounded-md px-2 py-1.5 -outline-offset-2 hover:bg-canvas sm:grid-cols-[minmax(0,2fr)_minmax(0,3fr)_minmax(0,3fr)_4.5rem_7rem]"
      >
        <span className="truncate font-medium">{group.flow}</span>
        <span className="truncate max-sm:order-1" title={group.fault}>
          {faultLabel(group.fault)}
        </span>
        <span
          className="h-1.5 min-w-1.5 rounded-full bg-chart-bad max-sm:hidden"
          style={{ width: `${(100 * group.count) / largest}%` }}
        />
        <span className="text-right font-medium whitespace-nowrap tabular-nums">{count(group.count, "run")}</span>
        <span className="text-right text-muted tabular-nums max-sm:order-2">
          last <Ago at={group.lastAt} />
        </span>
      </Link>
    </li>
  )
}

/** `groups` has the largest first. */
export function FailureGroups({ groups }: { groups: ReadonlyArray<FailureGroup> }) {
  const [showsAll, setShowsAll] = useState(false)
  const toggle = groups.length > shownAtFirst && (
    <Button variant="ghost" size="sm" onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? "Show fewer" : `Show ${groups.length - shownAtFirst} more`}
    </Button>
  )
  return (
    <Section title="Failures by flow and fault" aside={toggle}>
      {groups.length === 0 ? (
        <p className="text-muted">No run failed in this time.</p>
      ) : (
        <ul className="-m-2">
          {groups.slice(0, showsAll ? undefined : shownAtFirst).map((group) => (
            <Group key={JSON.stringify([group.flow, group.fault])} group={group} largest={groups[0]!.count} />
          ))}
        </ul>
      )}
    </Section>
  )
}
