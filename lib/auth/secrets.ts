/** The secrets of links and API tokens. They are random and long, so a fast hash is enough to keep them by. */
import { createHash, randomBytes, timingSafeEqual } from "node:crypto"

export const hashOf = (secret: string): string => createHash("sha256").update(secret).digest("hex")

export const newSecret = (prefix = "") => {
  const secret = prefix + randomBytes(32).toString("base64url")
  return { secret, hash: hashOf(secret) }
}

/** Takes as long whatever the two have in common. */
export const isSame = (one: string, other: string): boolean =>
  timingSafeEqual(Buffer.from(hashOf(one)), Buffer.from(hashOf(other)))
