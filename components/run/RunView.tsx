"use client"

import { useQuery } from "@tanstack/react-query"
import { SearchX } from "lucide-react"
import type { Run } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { RunSentence } from "../runs/RunSentence.tsx"
import { runLooks } from "../runs/status.ts"
import { Badge } from "../ui/Badge.tsx"
import { ButtonLink } from "../ui/Button.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { urls } from "../urls.ts"
import { Children } from "./Children.tsx"
import { RunCommands } from "./commands/RunCommands.tsx"
import { NodePanel } from "./node/NodePanel.tsx"
import { RunNotices } from "./notices/RunNotices.tsx"
import { runQueries } from "./queries.ts"
import { RunFacts } from "./RunFacts.tsx"
import { RunTabs } from "./RunTabs.tsx"
import { RunValues } from "./RunValues.tsx"

function RunPage({ run }: { run: Run }) {
  return (
    <>
      <PageHeader
        title={run.flow}
        back={
          run.parentId
            ? { href: urls.run(run.parentId, run.parentPlace), label: "Parent run" }
            : { href: urls.runs(), label: "Runs" }
        }
        badge={
          <output aria-label="Status" className="flex">
            <Badge {...runLooks[run.status]} />
          </output>
        }
        actions={<RunCommands run={run} />}
      >
        <RunSentence run={run} />
      </PageHeader>
      <RunNotices run={run} />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(0,1fr)_23rem] 2xl:grid-cols-[minmax(0,1fr)_28rem]">
        <RunTabs run={run} />
        <div className="space-y-4">
          <NodePanel run={run} />
          <Children run={run} />
          <RunValues run={run} />
          <RunFacts run={run} />
        </div>
      </div>
    </>
  )
}

export function RunView({ id }: { id: string }) {
  const notFound = (
    <EmptyState icon={SearchX} title="No such run" action={<ButtonLink href={urls.runs()}>Go to the runs</ButtonLink>}>
      No run has the id <code>{id}</code>.
    </EmptyState>
  )
  return (
    <Page>
      <Loaded query={useQuery(runQueries.brief(id))} what="the run" notFound={notFound}>
        {(run) => <RunPage run={run} />}
      </Loaded>
    </Page>
  )
}
