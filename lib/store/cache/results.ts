/** The rows of the cache that runs share. */
import type { PrismaClient, Transaction } from "../database/Database.ts"
import type { Masks } from "../entries.ts"
import type { CacheEntry } from "../generated/sqlite/client.ts"

export type { CacheEntry }

/** What is at one path of a workspace. The path of a directory ends in a slash. */
export type StoredFile =
  | { readonly kind: "file"; readonly mode: number; readonly digest: string }
  | { readonly kind: "directory"; readonly mode: number }
  | { readonly kind: "link"; readonly target: string }
  /** A socket, a pipe or a device, none of which can be put back. */
  | { readonly kind: "special" }

/** The `result` column. */
export interface CachedResult {
  /** The text of a successful `StoredExit`. */
  readonly exit: string
  readonly masks?: Masks | undefined
  readonly outputs: ReadonlyArray<readonly [path: string, file: StoredFile]>
}

export const findResult = (client: PrismaClient, key: string): Promise<CacheEntry | null> =>
  client.cacheEntry.findUnique({ where: { key } })

/** The entry's file contents, by the digest that each should have. */
export const findContents = async (client: PrismaClient, key: string): Promise<Map<string, Uint8Array>> =>
  new Map((await client.cacheFile.findMany({ where: { key } })).map(({ digest, content }) => [digest, content]))

/** Removes the entry, unless it has been replaced since it was read. */
export const evictResult =
  ({ key, digest, createdAt }: Pick<CacheEntry, "key" | "digest" | "createdAt">) =>
  async (tx: Transaction) => {
    const { count } = await tx.cacheEntry.deleteMany({ where: { key, digest, createdAt } })
    if (count > 0) await tx.cacheFile.deleteMany({ where: { key } })
  }

/** More than one, so that expired entries go faster than new ones come. */
const expiredAtOnce = 4

/** The first result for a key stands, unless it is the `stale` one that this writer could not use. */
export const putResult =
  (entry: CacheEntry, contents: ReadonlyMap<string, Uint8Array<ArrayBuffer>>, stale: CacheEntry | null) =>
  async (tx: Transaction) => {
    const expired = await tx.cacheEntry.findMany({
      where: { expiresAt: { lte: entry.createdAt } },
      select: { key: true, digest: true, createdAt: true },
      take: expiredAtOnce
    })
    for (const unwanted of stale ? [stale, ...expired] : expired) await evictResult(unwanted)(tx)

    const { key } = entry
    const standing = await tx.cacheEntry.upsert({ where: { key }, create: entry, update: {}, select: { digest: true } })
    if (standing.digest !== entry.digest) return
    await tx.cacheFile.deleteMany({ where: { key } })
    await tx.cacheFile.createMany({ data: [...contents].map(([digest, content]) => ({ key, digest, content })) })
  }
