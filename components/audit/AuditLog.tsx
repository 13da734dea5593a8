"use client"

import { useQuery } from "@tanstack/react-query"
import { Braces, Download, ScrollText, Sheet } from "lucide-react"
import { auditExportPath } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { Pager } from "../data/Pager.tsx"
import { queries } from "../data/queries.ts"
import { Button } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Menu, MenuDownload } from "../ui/Menu.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { AuditFilters } from "./AuditFilters.tsx"
import { AuditRow } from "./AuditRow.tsx"
import { useAuditFilter } from "./useAuditFilter.ts"

export function AuditLog() {
  const { asked, change, filter } = useAuditFilter()
  const entries = useQuery(queries.audit({ ...filter, cursor: asked.cursor ?? undefined }))
  const isFiltered = Object.values(asked).some(Boolean)
  const download = (
    <Menu trigger={<Button icon={Download}>Export</Button>}>
      <MenuDownload icon={Sheet} label="All that match, as CSV" href={auditExportPath({ ...filter, format: "csv" })} />
      <MenuDownload
        icon={Braces}
        label="All that match, as JSON"
        href={auditExportPath({ ...filter, format: "json" })}
      />
    </Menu>
  )
  return (
    <Page>
      <PageHeader title="Audit log" actions={download}>
        Who did what, when and why
      </PageHeader>
      <AuditFilters />
      <Card>
        <Loaded query={entries} what="the audit log">
          {({ items }) =>
            items.length > 0 ? (
              <ul aria-label="Entries" className="divide-y">
                {items.map((entry) => (
                  <AuditRow key={entry.id} entry={entry} />
                ))}
              </ul>
            ) : (
              <EmptyState
                icon={ScrollText}
                title={isFiltered ? "No entry matches" : "Nothing is recorded yet"}
                action={isFiltered && <Button onClick={() => void change(null)}>Clear the filters</Button>}
              />
            )
          }
        </Loaded>
      </Card>
      <Pager
        cursor={asked.cursor}
        nextCursor={entries.data?.nextCursor}
        onMove={(cursor) => void change({ cursor }, { history: "push", scroll: true })}
      />
    </Page>
  )
}
