/** Reads the identity provider's settings from the environment. */
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"

export interface OidcSettings {
  readonly issuer: string
  readonly clientId: string
  readonly clientSecret: Redacted.Redacted
  /** What the sign-in page calls the provider. */
  readonly name: string
}

const required = ["SIGNALBOX_OIDC_ISSUER", "SIGNALBOX_OIDC_CLIENT_ID", "SIGNALBOX_OIDC_CLIENT_SECRET"] as const

const isIssuer = (text: string) => {
  if (!URL.canParse(text)) return false
  const { protocol, hostname, search, hash, username, password } = new URL(text)
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(hostname)
  return (protocol === "https:" || (protocol === "http:" && isLocal)) && search + hash + username + password === ""
}

/** Undefined when none of the variables is set. It fails with a message that repeats no value. */
export const readOidcSettings = (
  env: Readonly<Record<string, string | undefined>>
): Effect.Effect<OidcSettings | undefined, string> => {
  const [issuer, clientId, clientSecret] = required.map((name) => env[name]?.trim())
  const missing = required.filter((name) => !env[name]?.trim())
  if (missing.length === required.length) return Effect.undefined
  if (!issuer || !clientId || !clientSecret)
    return Effect.fail(`Signing in with OIDC also needs ${missing.join(" and ")}.`)
  if (!isIssuer(issuer)) {
    return Effect.fail(
      "SIGNALBOX_OIDC_ISSUER must be an https URL with no query, such as https://accounts.example.com."
    )
  }
  return Effect.succeed({
    issuer: issuer.replace(/\/+$/, ""),
    clientId,
    clientSecret: Redacted.make(clientSecret),
    name: env.SIGNALBOX_OIDC_NAME?.trim() || new URL(issuer).hostname
  })
}
