"use client"

import { useQuery } from "@tanstack/react-query"
import { Bell } from "lucide-react"
import { useQueryState } from "nuqs"
import { Loaded } from "../data/Loaded.tsx"
import { Pager } from "../data/Pager.tsx"
import { queries } from "../data/queries.ts"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { ChannelCard } from "./ChannelCard.tsx"
import { DeliveryRow } from "./DeliveryRow.tsx"

export function Notifications() {
  const [cursor, setCursor] = useQueryState("cursor", { history: "push", scroll: true })
  const deliveries = useQuery(queries.deliveries(cursor ?? undefined))
  return (
    <Page>
      <PageHeader title="Notifications">What was sent about questions and runs, failures first</PageHeader>
      <Loaded query={useQuery(queries.channels())} what="the channels">
        {({ items }) => (
          <ul aria-label="Channels" className="grid gap-2 sm:grid-cols-3 sm:gap-4">
            {items.map((channel) => (
              <ChannelCard key={channel.name} channel={channel} />
            ))}
          </ul>
        )}
      </Loaded>
      <Card>
        <Loaded query={deliveries} what="the notifications">
          {({ items }) =>
            items.length > 0 ? (
              <ul aria-label="Deliveries" className="divide-y">
                {items.map((delivery) => (
                  <DeliveryRow key={delivery.id} delivery={delivery} />
                ))}
              </ul>
            ) : (
              <EmptyState icon={Bell} title={cursor ? "Nothing more on this page" : "Nothing has been sent"}>
                A channel that is on tells people when a question opens or nears its deadline, and when a run fails or
                is quarantined. Channels are set in the server's environment.
              </EmptyState>
            )
          }
        </Loaded>
      </Card>
      <Pager cursor={cursor} nextCursor={deliveries.data?.nextCursor} onMove={(next) => void setCursor(next)} />
    </Page>
  )
}
