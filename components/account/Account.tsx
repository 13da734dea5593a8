"use client"

import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query"
import { toast } from "sonner"
import { api } from "../data/api.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { roles } from "../people/roles.ts"
import { sentence } from "../text/words.ts"
import { Section } from "../ui/Card.tsx"
import { Fact, Facts } from "../ui/Facts.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { ChangePassword } from "./ChangePassword.tsx"
import { CredentialsForm } from "./CredentialsForm.tsx"

export function Account() {
  const client = useQueryClient()
  const setPassword = useMutation({
    mutationFn: api.setPassword,
    onSuccess: () => {
      toast.success("Your password is set")
      return client.invalidateQueries(queries.me())
    }
  })
  return (
    <Page narrow>
      <PageHeader title="Your account" />
      <Loaded query={useQuery(queries.me())} what="your account">
        {(me) =>
          me.needsPassword ? (
            <Section title="Set an email and password">
              <p className="text-muted">
                You will sign in with these from now on, and the server will stop printing sign-in links. Your answers
                and actions are recorded under this email.
              </p>
              <div className="max-w-sm">
                <CredentialsForm purpose="set" send={setPassword} />
              </div>
            </Section>
          ) : (
            <>
              <Section title="Signed in">
                <Facts>
                  <Fact label={me.email ? "Email" : "Name"}>{me.email ?? me.name}</Fact>
                  <Fact label="Role">
                    {sentence(me.role)} <span className="block text-muted">{sentence(roles[me.role])}.</span>
                  </Fact>
                  <Fact label="Groups">{me.groups.join(", ") || "None"}</Fact>
                </Facts>
              </Section>
              {me.hasPassword && <ChangePassword email={me.email} />}
            </>
          )
        }
      </Loaded>
    </Page>
  )
}
