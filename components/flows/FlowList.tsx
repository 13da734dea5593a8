"use client"

import { useQuery } from "@tanstack/react-query"
import { Play, Workflow } from "lucide-react"
import type { FlowSummary } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { payloadShapeOf } from "../form/shape.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { urls } from "../urls.ts"

function FlowRow({ flow: { name, description, payloadSchema } }: { flow: FlowSummary }) {
  const shape = payloadShapeOf(payloadSchema)
  return (
    <li className="flex flex-wrap items-center gap-x-6 gap-y-3 px-4 py-3.5">
      <div className="min-w-0 flex-1 basis-64 space-y-1 wrap-anywhere">
        <h2 className="text-base font-semibold">{name}</h2>
        {description && <p className="max-w-3xl text-muted">{description}</p>}
        <p className="flex flex-wrap gap-1 pt-0.5 empty:hidden">
          {shape.kind === "object" &&
            shape.properties.map((property) => (
              <code key={property.name} className="rounded bg-sunken px-1.5 py-0.5 text-xs text-muted">
                {property.name}
              </code>
            ))}
        </p>
      </div>
      <div className="flex gap-2">
        <ButtonLink icon={Play} href={urls.start(name)} prefetch={false}>
          Start<span className="sr-only"> {name}</span>
        </ButtonLink>
        <ButtonLink variant="ghost" href={urls.runs({ flow: name })} prefetch={false}>
          See runs<span className="sr-only"> of {name}</span>
        </ButtonLink>
      </div>
    </li>
  )
}

export function FlowList() {
  return (
    <Page>
      <PageHeader title="Flows">Everything that this server can run</PageHeader>
      <Card>
        <Loaded query={useQuery(queries.flows())} what="the flows">
          {({ items }) =>
            items.length > 0 ? (
              <ul className="divide-y">
                {items.map((flow) => (
                  <FlowRow key={flow.name} flow={flow} />
                ))}
              </ul>
            ) : (
              <EmptyState icon={Workflow} title="No flows are registered">
                Add <code>Interpreter.layer(YourFlow)</code> to the layer that your flows file exports.
              </EmptyState>
            )
          }
        </Loaded>
      </Card>
    </Page>
  )
}
