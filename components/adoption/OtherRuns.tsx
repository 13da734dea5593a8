import Link from "next/link"
import { figure } from "../text/words.ts"
import { Disclosure } from "../ui/Disclosure.tsx"
import { urls } from "../urls.ts"

const mostListed = 200

export function OtherRuns({ runs }: { runs: ReadonlyArray<{ readonly id: string }> }) {
  return (
    <Disclosure label="The other runs">
      <ul className="max-h-48 overflow-y-auto">
        {runs.slice(0, mostListed).map(({ id }) => (
          <li key={id} className="truncate">
            <Link href={urls.run(id)} prefetch={false} className="link font-mono text-xs/6">
              {id}
            </Link>
          </li>
        ))}
        {runs.length > mostListed && (
          <li className="text-xs/6 text-muted">and {figure(runs.length - mostListed)} more</li>
        )}
      </ul>
    </Disclosure>
  )
}
