"use client"

import { useMutation, useQuery } from "@tanstack/react-query"
import { Link2Off } from "lucide-react"
import { useSearchParams } from "next/navigation"
import type { Credentials } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { roles } from "../people/roles.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { urls } from "../urls.ts"
import { CredentialsForm } from "./CredentialsForm.tsx"
import { Doorway } from "./Doorway.tsx"
import { ProviderButton } from "./ProviderButton.tsx"

const spent = (
  <EmptyState
    icon={Link2Off}
    title="This link was used or has expired"
    action={<ButtonLink href={urls.signIn()}>Sign in</ButtonLink>}
  >
    If you have set a password, sign in with it. If not, ask an admin for a new link.
  </EmptyState>
)

/** Where an invited person, or one who forgot their password, sets one. */
export function Invitation() {
  const token = useSearchParams().get("token") ?? ""
  const accept = useMutation({
    mutationFn: ({ password }: Credentials) => api.acceptInvitation(token, password),
    onSuccess: () => location.replace(urls.home())
  })
  return (
    <Doorway title="Welcome to Signalbox">
      <Card className="shadow-xs">
        <Loaded query={useQuery(queries.invitation(token))} what="your invitation" notFound={spent}>
          {({ email, role }) => (
            <div className="space-y-3 p-5">
              <p className="text-muted">
                Choose a password to sign in with. You join as {role === "viewer" ? "a" : "an"} {role}: someone who{" "}
                {roles[role]}.
              </p>
              <CredentialsForm purpose="set" email={email} send={accept} />
              <ProviderButton next={null} />
            </div>
          )}
        </Loaded>
      </Card>
    </Doorway>
  )
}
