import { CircleCheck, CircleSlash } from "lucide-react"
import Link from "next/link"
import { RequestError } from "../data/RequestError.tsx"
import { count, figure } from "../text/words.ts"
import { Badge, type Look } from "../ui/Badge.tsx"
import { Section } from "../ui/Card.tsx"
import { urls } from "../urls.ts"
import type { Progress } from "./Apply.tsx"

const adopted: Look = { label: "Adopted", icon: CircleCheck, tone: "good" }
const refused: Look = { label: "Left alone", icon: CircleSlash, tone: "waiting" }

const mostListed = 1_000

/** What came of adopting for many runs. Those that were left alone come first. */
export function Results({ progress: { total, results, error } }: { progress: Progress }) {
  const left = results.filter(({ refusal }) => refusal)
  const done = results.filter(({ refusal }) => !refusal)
  const isUnderWay = results.length < total && !error
  return (
    <Section title="Results">
      <output className="block">
        {figure(done.length)} of {count(total, "run")} adopted the new plan.
        {left.length > 0 && ` ${figure(left.length)} left alone.`}
        {isUnderWay && " Keep this page open until all are done."}
      </output>
      <RequestError title="The other runs were not reached" error={error ?? null} />
      <ul className="divide-y rounded-md border empty:hidden">
        {[...left, ...done].slice(0, mostListed).map(({ id, refusal }) => (
          <li key={id} className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-1.5">
            <Badge {...(refusal ? refused : adopted)} />
            <Link href={urls.run(id)} prefetch={false} className="link truncate font-mono text-xs/6">
              {id}
            </Link>
            {refusal && <span className="wrap-anywhere text-muted">{refusal.message}</span>}
          </li>
        ))}
      </ul>
      {results.length > mostListed && <p className="text-muted">The audit log has every run that adopted it.</p>}
    </Section>
  )
}
