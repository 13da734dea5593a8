import { clsx } from "clsx"
import { ChevronRight, Play } from "lucide-react"
import Link from "next/link"
import { useState } from "react"
import type { FlowSummary } from "../../lib/api/client.ts"
import { useMay } from "../data/useMay.ts"
import { Button, ButtonLink } from "../ui/Button.tsx"
import { urls } from "../urls.ts"
import { Health } from "./Health.tsx"
import { Schemas } from "./Schemas.tsx"

export function FlowRow({ flow }: { flow: FlowSummary }) {
  const { name, description } = flow
  const [showsSchemas, setShowsSchemas] = useState(false)
  return (
    <li className="grid grid-cols-1 items-center gap-x-6 gap-y-3 px-4 py-3.5 xl:grid-cols-[minmax(0,1fr)_30rem_auto]">
      <div className="space-y-0.5 wrap-anywhere">
        <h2 className="text-base font-semibold">
          <Link
            href={urls.runs({ flow: name })}
            prefetch={false}
            data-row
            title="See its runs"
            className="hover:underline"
          >
            {name}
          </Link>
        </h2>
        {description && <p className="max-w-3xl text-muted">{description}</p>}
      </div>
      <Health flow={flow} />
      <div className="flex gap-2 max-xl:flex-row-reverse max-xl:justify-end">
        <Button variant="ghost" aria-expanded={showsSchemas} onClick={() => setShowsSchemas(!showsSchemas)}>
          <ChevronRight className={clsx(showsSchemas && "rotate-90")} />
          Schemas<span className="sr-only"> of {name}</span>
        </Button>
        {useMay().operate && (
          <ButtonLink icon={Play} href={urls.start(name)} prefetch={false}>
            Start<span className="sr-only"> {name}</span>
          </ButtonLink>
        )}
      </div>
      {showsSchemas && <Schemas flow={flow} />}
    </li>
  )
}
