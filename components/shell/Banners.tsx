import { KeyRound, WifiOff } from "lucide-react"
import Link from "next/link"
import { usePathname } from "next/navigation"
import { urls } from "../urls.ts"

export function OfflineBanner() {
  return (
    <p
      role="alert"
      className="sticky top-12 z-10 flex gap-2 border-b border-bad/35 bg-bad-soft px-4 py-2 md:top-0 md:px-6"
    >
      <WifiOff className="mt-0.5 size-4 shrink-0 text-bad" />
      <span>
        <strong className="font-semibold">Offline.</strong> What you see may be out of date. Reconnecting…
      </span>
    </p>
  )
}

export function PasswordBanner() {
  if (usePathname() === urls.account()) return null
  return (
    <p className="flex gap-2 border-b bg-active-soft px-4 py-2 md:px-6">
      <KeyRound className="mt-0.5 size-4 shrink-0 text-active" />
      <span>
        You came in by a link that works once.{" "}
        <Link href={urls.account()} className="link font-medium">
          Set an email and password
        </Link>{" "}
        so that you can sign in again.
      </span>
    </p>
  )
}
