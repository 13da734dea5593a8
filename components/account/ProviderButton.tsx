import { useQuery } from "@tanstack/react-query"
import { oidcPath } from "../../lib/api/client.ts"
import { queries } from "../data/queries.ts"
import { Button } from "../ui/Button.tsx"
import { afterSignIn } from "../urls.ts"

/** The way in through the identity provider, if there is one. */
export function ProviderButton({ next }: { next: string | null }) {
  const provider = useQuery(queries.signInOptions()).data?.oidc
  if (provider === undefined) return null
  const go = () => {
    const { pathname, search } = new URL(afterSignIn(next, location.origin), location.origin)
    location.assign(oidcPath(pathname + search))
  }
  return (
    <>
      <p className="text-center text-xs text-muted">or</p>
      <Button size="lg" className="w-full" onClick={go}>
        <span className="truncate">Continue with {provider}</span>
      </Button>
    </>
  )
}
