import { TriangleAlert } from "lucide-react"
import Link from "next/link"
import type { MissingFlow } from "../../lib/api/client.ts"
import { count, figure } from "../text/words.ts"
import { Notice } from "../ui/Notice.tsx"
import { urls } from "../urls.ts"

const status = ["pending", "suspended", "quarantined"] as const

export function MissingFlows({ flows }: { flows: ReadonlyArray<MissingFlow> }) {
  const title = `Open runs need ${flows.length === 1 ? "a flow" : "flows"} that no worker has`
  return (
    <Notice tone="bad" icon={TriangleAlert} title={title}>
      <p>Nothing is lost. They go on by themselves once a worker with their flow starts.</p>
      <ul aria-label="Missing flows" className="space-y-1 pt-1">
        {flows.map(({ flow, runs, stopped }) => (
          <li key={flow}>
            <Link href={urls.runs({ flow, status })} prefetch={false} className="font-medium underline">
              {flow}
            </Link>
            : {count(runs, "run")}
            {stopped > 0 && `, ${figure(stopped)} already held up`}
          </li>
        ))}
      </ul>
    </Notice>
  )
}
