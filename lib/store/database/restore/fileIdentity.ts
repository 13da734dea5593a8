/** What tells a file from every copy of it, and stays through a rename, a remount and a change of owner. */
import { type BigIntStats, statSync } from "node:fs"

export interface FileIdentity {
  readonly inode: string
  /** In nanoseconds. There is none if the file system keeps no such time. */
  readonly createdAt?: string | undefined
}

export const statOf = (path: string): BigIntStats => statSync(path, { bigint: true })

/** Where there is no time of creation, Node gives zero or the time of the last change. Ask of a directory that has changed. */
export const keepsCreationTimes = (directory: string): boolean => {
  const { birthtimeNs, ctimeNs } = statOf(directory)
  return birthtimeNs > 0n && birthtimeNs !== ctimeNs
}

export const identityOf = ({ ino, birthtimeNs }: BigIntStats, hasCreationTime: boolean): FileIdentity => ({
  inode: String(ino),
  createdAt: hasCreationTime ? String(birthtimeNs) : undefined
})

export const isSameFile = (known: FileIdentity, { ino, birthtimeNs }: BigIntStats): boolean => {
  const hasSameInode = known.inode === String(ino)
  if (known.createdAt === undefined || birthtimeNs === 0n) return hasSameInode
  // On Linux no program can set the time of creation, and some mounts number their inodes anew. Elsewhere a copy may keep the time.
  return known.createdAt === String(birthtimeNs) && (hasSameInode || process.platform === "linux")
}
