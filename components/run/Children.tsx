import Link from "next/link"
import type { Run } from "../../lib/api/client.ts"
import { runLooks } from "../runs/status.ts"
import { Badge } from "../ui/Badge.tsx"
import { Section } from "../ui/Card.tsx"
import { urls } from "../urls.ts"

export function Children({ run: { children, childCount } }: { run: Run }) {
  if (childCount === 0) return null
  return (
    <Section title="Child runs">
      <ul className="-m-2 max-h-72 overflow-y-auto">
        {children.map((child) => (
          <li key={child.id}>
            <Link
              href={urls.run(child.id)}
              prefetch={false}
              className="flex items-center justify-between gap-3 rounded-md p-2 -outline-offset-2 hover:bg-sunken"
            >
              <span className="min-w-0">
                <span className="block truncate font-medium">{child.flow}</span>
                <span className="block truncate font-mono text-xs text-muted">{child.key ?? child.id}</span>
              </span>
              <Badge {...runLooks[child.status]} />
            </Link>
          </li>
        ))}
      </ul>
      {childCount > children.length && (
        <p className="pt-4 text-muted">
          Showing {children.length} of {childCount}.
        </p>
      )}
    </Section>
  )
}
