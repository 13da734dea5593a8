"use client"

import { useQuery } from "@tanstack/react-query"
import { SearchX } from "lucide-react"
import { useSearchParams } from "next/navigation"
import { Fragment } from "react"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { urls } from "../urls.ts"
import { RunAgain } from "./RunAgain.tsx"
import { StartForm } from "./StartForm.tsx"

export function StartRun() {
  const address = useSearchParams()
  const [name, from] = [address.get("flow"), address.get("from")]
  return (
    <Page>
      <Loaded query={useQuery(queries.flows())} what="the flow">
        {({ items }) => {
          const flow = items.find((item) => item.name === name)
          return flow ? (
            <>
              <PageHeader title={`Start ${flow.name}`} back={{ href: urls.flows(), label: "Flows" }}>
                {flow.description}
              </PageHeader>
              {/* A deploy that changes the payload's schema gets a fresh form. */}
              <Fragment key={JSON.stringify([flow.name, flow.payloadSchema, from])}>
                {from ? <RunAgain flow={flow} from={from} /> : <StartForm flow={flow} />}
              </Fragment>
            </>
          ) : (
            <EmptyState
              icon={SearchX}
              title="No such flow"
              action={<ButtonLink href={urls.flows()}>Go to the flows</ButtonLink>}
            >
              This server has not loaded a flow of that name.
            </EmptyState>
          )
        }}
      </Loaded>
    </Page>
  )
}
