import Link from "next/link"
import type { Run } from "../../lib/api/client.ts"
import { Section } from "../ui/Card.tsx"
import { CopyButton } from "../ui/CopyButton.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Codes, Fact, Facts } from "../ui/Facts.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"

export function RunFacts({ run }: { run: Run }) {
  const codes = {
    Status: run.status,
    "Wait reasons": [...new Set(run.waits.map(({ reason }) => reason))].join(", "),
    Quarantine: run.quarantine?.causes.map(({ cause }) => cause).join(", "),
    Fault: run.fault
  }
  const times = {
    Started: run.createdAt,
    Until: run.status === "suspended" ? run.wakeAt : undefined,
    Ended: run.finishedAt
  }
  return (
    <Section title="Details" aside={<CopyButton label="Copy the run id" text={() => run.id} />}>
      <Facts>
        <Fact label="Run id" code>
          {run.id}
        </Fact>
        {run.key && (
          <Fact label="Key" code>
            {run.key}
          </Fact>
        )}
        {run.parentId && (
          <Fact label="Parent run" code>
            <Link href={urls.run(run.parentId, run.parentPlace)} className="link">
              {run.parentId}
            </Link>
          </Fact>
        )}
        {run.startedBy && <Fact label="Started by">{run.startedBy}</Fact>}
        {Object.entries(times).map(
          ([label, at]) =>
            at !== undefined && (
              <Fact key={label} label={label}>
                <Moment at={at} />
              </Fact>
            )
        )}
      </Facts>
      <Disclosure label="Codes">
        <Codes codes={codes} />
      </Disclosure>
    </Section>
  )
}
