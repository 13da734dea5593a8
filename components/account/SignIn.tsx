"use client"

import { useMutation } from "@tanstack/react-query"
import { CircleAlert } from "lucide-react"
import { useSearchParams } from "next/navigation"
import { api } from "../data/api.ts"
import { Card } from "../ui/Card.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Notice } from "../ui/Notice.tsx"
import { afterSignIn } from "../urls.ts"
import { CredentialsForm } from "./CredentialsForm.tsx"
import { Doorway } from "./Doorway.tsx"
import { ProviderButton } from "./ProviderButton.tsx"

const troubles = [
  {
    code: "link_invalid",
    title: "That link was used or has expired",
    advice: "Sign in with your password. If none is set yet, restart the server to get a new link."
  },
  {
    code: "not_invited",
    title: "That account has not been invited",
    advice: "Ask an admin to invite the email address that you signed in with."
  },
  {
    code: "oidc_failed",
    title: "Your identity provider did not sign you in",
    advice: "Try again, or sign in with a password."
  }
]

export function SignIn() {
  const query = useSearchParams()
  const trouble = troubles.find(({ code }) => query.getAll("error").includes(code))
  const signIn = useMutation({
    mutationFn: api.signIn,
    onSuccess: () => location.assign(afterSignIn(query.get("next"), location.origin))
  })
  return (
    <Doorway title="Sign in to Signalbox">
      {trouble && (
        <Notice tone="waiting" icon={CircleAlert} title={trouble.title}>
          <p>{trouble.advice}</p>
        </Notice>
      )}
      <Card className="space-y-3 p-5 shadow-xs">
        <CredentialsForm purpose="sign-in" send={signIn} />
        <ProviderButton next={query.get("next")} />
      </Card>
      <div className="space-y-1 px-5 text-muted">
        <p>New here, or forgot your password? Ask an admin for a link.</p>
        <Disclosure label="I run this server">
          <p>
            The first time, open the link that it printed when it started. Later, <code>signalbox admin-link</code>{" "}
            prints a way back in.
          </p>
        </Disclosure>
      </div>
    </Doorway>
  )
}
