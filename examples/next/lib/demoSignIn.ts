/**
 * A STAND-IN for your app's sign-in: anyone may pick who they are. Replace this file with a look-up of your own session.
 * In a production build it lets nobody in, unless DEMO_SIGN_IN is "anyone".
 */
import { cookies } from "next/headers"
import type { Caller } from "signalbox/next"

/** The route gives people this role over all flows, so it is the least. An action states more for what it alone does. */
export const demoPeople: ReadonlyArray<Caller> = [
  { identity: "ada@example.com", role: "approver", groups: ["finance"] },
  { identity: "grace@example.com", role: "approver", groups: ["finance"] }
]

export const isDemoOn = () => process.env.NODE_ENV === "development" || process.env.DEMO_SIGN_IN === "anyone"

export const currentPerson = async () => {
  const picked = (await cookies()).get("demo-person")?.value
  return isDemoOn() ? demoPeople.find(({ identity }) => identity === picked) : undefined
}

export const pickPerson = async (identity: string) => {
  const jar = await cookies()
  jar.set("demo-person", identity, { httpOnly: true, sameSite: "lax" })
}
