"use client"

import { useQuery } from "@tanstack/react-query"
import { Ban, KeyRound, Plus } from "lucide-react"
import { useState } from "react"
import type { ApiToken } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { sentence } from "../text/words.ts"
import { Badge } from "../ui/Badge.tsx"
import { Button } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { Ago } from "../ui/Time.tsx"
import { Row, Rows } from "./Row.tsx"
import { NewTokenDialog, RevokeDialog } from "./tokenDialogs.tsx"

function TokenRow({ token }: { token: ApiToken }) {
  const [isRevoking, setRevoking] = useState(false)
  const { name, role, groups, owner, createdAt, revokedAt } = token
  const detail = (
    <>
      {[sentence(role), groups.join(", ")].filter(Boolean).join(" · ")} · made {owner && `by ${owner} `}
      <Ago at={createdAt} />
    </>
  )
  return (
    <Row name={name} detail={detail}>
      {revokedAt === undefined ? (
        <Button size="sm" aria-label={`Revoke ${name}`} onClick={() => setRevoking(true)}>
          Revoke
        </Button>
      ) : (
        <Badge icon={Ban} label="Revoked" tone="neutral" />
      )}
      {isRevoking && <RevokeDialog token={token} onClose={() => setRevoking(false)} />}
    </Row>
  )
}

export function Tokens() {
  const [isCreating, setCreating] = useState(false)
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New token
    </Button>
  )
  return (
    <Page narrow>
      <PageHeader title="API tokens" actions={create}>
        How programs sign in
      </PageHeader>
      <Loaded query={useQuery(queries.tokens())} what="the tokens">
        {({ items }) =>
          items.length > 0 ? (
            <Rows label="Tokens">
              {items.map((token) => (
                <TokenRow key={token.id} token={token} />
              ))}
            </Rows>
          ) : (
            <Card>
              <EmptyState icon={KeyRound} title="No tokens yet">
                Make one for each program that starts runs, reads them or answers questions.
              </EmptyState>
            </Card>
          )
        }
      </Loaded>
      {isCreating && <NewTokenDialog onClose={() => setCreating(false)} />}
    </Page>
  )
}
