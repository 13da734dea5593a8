/**
 * Slows the guessing of passwords. It counts by email, since a client's address can be forged in a header. A browser
 * that has signed in before shows so with a cookie, and has a count of its own that no guesser can use up.
 */
import { createHmac, randomUUID } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Cookies from "effect/http/Cookies"
import { type Allowance, restoreAllowance, takeAttempt } from "../store/access/allowances.ts"
import { AuthRefusal } from "./AuthRefusal.ts"
import { isSame } from "./secrets.ts"

const inAll: Allowance = { key: "all", limit: 120, millis: 60_000 }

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

const take = Effect.fnUntraced(function* (...allowances: ReadonlyArray<Allowance>) {
  const clock = yield* Clock.Clock
  if (!(yield* takeAttempt(allowances, () => clock.currentTimeMillisUnsafe()))) return yield* throttled
})

export const makeThrottle = ({ secret, cookieName, secure }: Marking) => {
  const sign = (text: string) => createHmac("sha256", secret).update(text).digest("base64url")
  // What is typed as an email is sometimes a password, so it is not stored as it is.
  const allowanceOf = (name: string): Allowance => ({ key: sign(name), limit: 10, millis: 300_000 })
  const markOf = (browser: string, email: string) => `${browser}.${sign(`known browser ${browser} ${email}`)}`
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
        ? take(allowanceOf(`email:${email}`), inAll)
        : take(allowanceOf(`browser:${browser}`))
    },
    /** Counts a try at the old password by someone who is signed in. */
    admitChange: (userId: string) => take(allowanceOf(`change:${userId}`)),
    /** Starts the count for this email afresh, and gives the `Set-Cookie` line that makes the browser known. */
    trust: Effect.fnUntraced(function* (email: string) {
      yield* restoreAllowance(allowanceOf(`email:${email}`).key)
      const options = { path: "/api/auth", httpOnly: true, sameSite: "strict", secure, maxAge: "365 days" } as const
      return Cookies.serializeCookie(Cookies.makeCookieUnsafe(cookieName, markOf(randomUUID(), email), options))
    })
  }
}
