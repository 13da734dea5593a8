"use client"

import { useMutation } from "@tanstack/react-query"
import { Link2Off } from "lucide-react"
import { useSearchParams } from "next/navigation"
import { api } from "../data/api.ts"
import { Logo } from "../shell/Logo.tsx"
import { Card } from "../ui/Card.tsx"
import { Notice } from "../ui/Notice.tsx"
import { afterSignIn } from "../urls.ts"
import { CredentialsForm } from "./CredentialsForm.tsx"

export function SignIn() {
  const query = useSearchParams()
  const signIn = useMutation({
    mutationFn: api.signIn,
    onSuccess: () => location.assign(afterSignIn(query.get("next"), location.origin))
  })
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-4 pb-24">
      <h1 className="flex items-center justify-center gap-2.5 text-xl font-semibold tracking-tight">
        <Logo />
        Sign in to Signalbox
      </h1>
      {query.get("error") === "link_invalid" && (
        <Notice tone="waiting" icon={Link2Off} title="That link was used or has expired">
          <p>Sign in with your password. If none is set yet, restart the server to get a new link.</p>
        </Notice>
      )}
      <Card className="p-5 shadow-xs">
        <CredentialsForm purpose="sign-in" send={signIn} />
      </Card>
      <p className="text-center text-balance text-muted">
        First time here? Open the link that the server printed when it started.
      </p>
    </main>
  )
}
