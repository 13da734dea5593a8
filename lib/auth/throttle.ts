/**
 * Slows the guessing of passwords. It counts by email, since a client's address can be forged in a header. A browser
 * that has signed in before shows so with a cookie, and has a count of its own that no guesser can use up.
 */
import { createHmac, randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Cookies from "effect/http/Cookies"
import * as Layer from "effect/Layer"
import * as RateLimiter from "effect/persistence/RateLimiter"
import { AuthRefusal } from "./AuthRefusal.ts"
import { isSame } from "./secrets.ts"

const perKey = { limit: 10, window: "5 minutes", algorithm: "token-bucket" } as const
const inAll = { limit: 120, window: "1 minute", algorithm: "token-bucket" } as const

const throttled = new AuthRefusal({
  kind: "throttled",
  code: "too_many_attempts",
  message: "There have been too many attempts. Wait a minute, then try again."
})

interface Marking {
  readonly secret: string
  readonly cookieName: string
  readonly secure: boolean
}

export const makeThrottle = Effect.fnUntraced(function* ({ secret, cookieName, secure }: Marking) {
  const limiter = yield* Effect.provide(RateLimiter.make, yield* Layer.build(RateLimiter.layerStoreMemory))
  const successes = new Map<string, number>()
  const take = (limit: typeof perKey | typeof inAll, key: string) =>
    Effect.mapError(limiter.consume({ ...limit, key }), () => throttled)

  const markOf = (browser: string, email: string) =>
    `${browser}.${createHmac("sha256", secret).update(`known browser ${browser} ${email}`).digest("base64url")}`
  const knownBrowser = (email: string, headers: Headers) => {
    const mark = Cookies.parseHeader(headers.get("cookie") ?? "")[cookieName] ?? ""
    const [browser = ""] = mark.split(".")
    return isSame(mark, markOf(browser, email)) ? browser : undefined
  }

  return {
    /** Counts an attempt before it is judged, so that many at once gain nothing. */
    admit: (email: string, headers: Headers) => {
      const browser = knownBrowser(email, headers)
      return browser === undefined
        ? Effect.andThen(take(perKey, `email:${successes.get(email) ?? 0}:${email}`), take(inAll, "all"))
        : take(perKey, `browser:${browser}`)
    },
    /** Counts a try at the old password by someone who is signed in. */
    admitChange: (userId: string) => take(perKey, `change:${userId}`),
    /** Starts the count for this email afresh, and gives the `Set-Cookie` line that makes the browser known. */
    trust: (email: string): string => {
      successes.set(email, (successes.get(email) ?? 0) + 1)
      const options = { path: "/api/auth", httpOnly: true, sameSite: "strict", secure, maxAge: "365 days" } as const
      return Cookies.serializeCookie(Cookies.makeCookieUnsafe(cookieName, markOf(randomUUID(), email), options))
    }
  }
})
